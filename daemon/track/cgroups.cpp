#include "daemon/track/cgroups.h"

#include "libutil++/base/error.h"

namespace op {

std::string perf_cgroup_mount(const system_view& system)
{
    const std::string mounts = system.text("/proc/self/mounts");
    std::string unified;
    for (std::string_view rest = mounts; !rest.empty();) {
        std::string_view line = take_until(rest, '\n');
        take_word(line);
        const std::string_view place = take_word(line), type = take_word(line);
        if (type == "cgroup" && take_word(line).find("perf_event") != std::string_view::npos)
            return std::string(place);
        if (type == "cgroup2" && unified.empty())
            unified = place;
    }
    return unified;
}

std::string cgroup_folder(const system_view& system, const std::string& path)
{
    const std::string mount = perf_cgroup_mount(system);
    if (mount.empty())
        fail("no cgroup hierarchy with perf events is mounted; mount cgroup2, or leave out --cgroup");
    std::string folder = path == mount || path.starts_with(mount + "/")
                             ? path
                             : strf("{}{}{}", mount, path.starts_with('/') ? "" : "/", path);
    if (!is_folder(folder))
        fail("there is no cgroup {} under {}; give a path as in /proc/PID/cgroup", path, mount);
    return folder;
}

void cgroup_names::add(u64 id, std::string_view path)
{
    constexpr size_t most_remembered = 16384;
    if (paths_.size() >= most_remembered)
        paths_.erase(paths_.begin()); // ids rise, so this is the oldest
    paths_[id] = path;
}

void cgroup_names::walk(const std::string& mount, const std::string& path, int depth)
{
    struct stat status {};
    if (depth > 64 || lstat((mount + path).c_str(), &status) != 0 || !S_ISDIR(status.st_mode))
        return;
    add(status.st_ino, path.empty() ? "/" : path);
    for (const std::string& name : status.st_nlink > 2 ? list_folder(mount + path) : strings())
        walk(mount, strf("{}/{}", path, name), depth + 1);
}

std::string cgroup_names::path_of(u64 id)
{
    if (const std::string mount = paths_.contains(id) ? "" : perf_cgroup_mount(system_); !mount.empty())
        walk(system_.path(mount), "", 0);
    return paths_.try_emplace(id, strf("(cgroup {})", id)).first->second;
}

} // namespace op
