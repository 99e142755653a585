#include "daemon/track/cgroups.h"

#include "libutil++/base/error.h"

namespace op {
namespace {

bool names_perf_controller(std::string_view controllers)
{
    return controllers.find("perf_event") != std::string_view::npos;
}

/// A cgroup's id and its folder's inode number have the same low half, which no other living cgroup has. On a
/// 32-bit kernel only the id has a high half, a generation.
u32 key_of(u64 id_or_inode)
{
    return static_cast<u32>(id_or_inode);
}

} // namespace

// The perf_event controller is on the unified hierarchy (cgroup2), unless one of version 1 has taken it.

std::string perf_cgroup_mount(const system_view& system)
{
    const std::string mounts = system.text("/proc/self/mounts");
    std::string unified;
    for (std::string_view rest = mounts; !rest.empty();) {
        std::string_view line = take_until(rest, '\n');
        take_word(line); // the device
        const std::string_view place = take_word(line), type = take_word(line), options = take_word(line);
        if (type == "cgroup" && names_perf_controller(options))
            return std::string(place);
        if (type == "cgroup2" && unified.empty())
            unified = place;
    }
    return unified;
}

std::string cgroup_of_task(const system_view& system, i32 task)
{
    const std::string lines = system.task_text(task, "cgroup");
    std::string unified;
    for (std::string_view rest = lines; !rest.empty();) {
        std::string_view line = take_until(rest, '\n'); // HIERARCHY:CONTROLLERS:PATH
        const std::string_view hierarchy = take_until(line, ':'), controllers = take_until(line, ':');
        if (names_perf_controller(controllers))
            return std::string(line);
        if (hierarchy == "0")
            unified = line;
    }
    return unified;
}

std::string cgroup_folder(const system_view& system, const std::string& path)
{
    const std::string mount = perf_cgroup_mount(system);
    if (mount.empty())
        fail("no cgroup hierarchy with perf events is mounted; mount cgroup2, or leave out --cgroup");
    const bool is_folder_already = path == mount || path.starts_with(mount + "/");
    std::string folder =
        is_folder_already ? path : strf("{}{}{}", mount, path.starts_with('/') ? "" : "/", path);
    if (!is_folder(folder))
        fail("there is no cgroup {} under {}; give a path as in /proc/PID/cgroup", path, mount);
    return folder;
}

void cgroup_names::add(u64 id, std::string_view path)
{
    constexpr size_t most_remembered = 16384;
    if (paths_.size() >= most_remembered)
        paths_.erase(paths_.begin()); // ids rise, so this is the oldest
    paths_[key_of(id)] = path;
}

void cgroup_names::add_all_below(const std::string& mount, const std::string& path, int depth)
{
    constexpr int deepest = 64;
    struct stat status {};
    if (depth > deepest || lstat((mount + path).c_str(), &status) != 0 || !S_ISDIR(status.st_mode))
        return;
    add(status.st_ino, path.empty() ? "/" : path);
    const bool has_subfolders = status.st_nlink > 2;
    if (has_subfolders)
        for (const std::string& name : list_folder(mount + path))
            add_all_below(mount, strf("{}/{}", path, name), depth + 1);
}

/// The task is most likely still in that cgroup, which spares a walk of the whole hierarchy.
void cgroup_names::search(u32 key, i32 task)
{
    const std::string mount = perf_cgroup_mount(system_);
    if (mount.empty())
        return;
    for (const std::string& likely : {cgroup_of_task(system_, task), std::string("/")}) {
        struct stat status {};
        if (!likely.empty() && stat(system_.path(mount + likely).c_str(), &status) == 0 &&
            key_of(status.st_ino) == key)
            return add(key, likely);
    }
    add_all_below(system_.path(mount), "", 0);
}

std::string cgroup_names::path_of(u64 id, i32 task)
{
    const u32 key = key_of(id);
    if (!paths_.contains(key))
        search(key, task);
    if (!paths_.contains(key))
        add(key, ""); // so that it is not sought again
    return paths_[key];
}

} // namespace op
