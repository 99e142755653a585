#include "daemon/track/mapped_file.h"

#include <linux/magic.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

namespace op {
namespace {

/// Such a file system's server belongs to a user, who could leave every call on it unanswered.
bool is_foreign_fuse(const system_view& system, const mapping_record& m)
{
    if (major(m.device) != 0 || m.device == 0)
        return false;
    const std::string mounts = system.task_text(m.tid, "mountinfo");
    const std::string device = strf("0:{}", minor(m.device));
    for (std::string_view rest = mounts; !rest.empty();) {
        std::string_view line = take_until(rest, '\n');
        take_word(line);
        take_word(line);
        if (take_word(line) == device && line.find(" - fuse") != std::string_view::npos &&
            line.find("user_id=") != std::string_view::npos)
            return line.find("user_id=0,") == std::string_view::npos &&
                   line.find(strf("user_id={},", geteuid())) == std::string_view::npos;
    }
    return false;
}

/// On these, stat() gives another device than the one in a mapping's record.
bool has_own_device_numbers(int fd)
{
    struct statfs info {};
    return fstatfs(fd, &info) == 0 && (static_cast<u32>(info.f_type) == OVERLAYFS_SUPER_MAGIC ||
                                       static_cast<u32>(info.f_type) == BTRFS_SUPER_MAGIC);
}

} // namespace

std::string_view without_deleted(std::string_view name)
{
    constexpr std::string_view mark = " (deleted)";
    return name.ends_with(mark) ? name.substr(0, name.size() - mark.size()) : name;
}

opened_mapping open_mapped_file(const system_view& system, const mapping_record& m)
{
    opened_mapping result{.cause = ENOENT};
    if (is_foreign_fuse(system, m))
        return {.cause = EPERM};
    const auto attempt = [&](const std::string& path, bool proves) {
        unique_fd file = open_regular(path);
        if (!file) {
            result.cause = errno == EMFILE || (errno == EACCES && !proves) ? errno : result.cause;
            return false;
        }
        const struct stat status = status_of(file.get());
        if (m.inode != 0 &&
            (status.st_ino != m.inode || (status.st_dev != m.device && !has_own_device_numbers(file.get()))))
            return false;
        result = {std::move(file), proves};
        return true;
    };
    // map_files needs privilege. Without an inode to compare, a link of the process's might lead to a later
    // mapping.
    if (m.inode != 0 &&
        (attempt(system.task_path(m.tid, strf("map_files/{:x}-{:x}", m.start.value, m.end.value)), true) ||
         attempt(system.task_path(m.tid, "exe"), true)))
        return result;
    const std::string name(m.name);
    if (attempt(system.task_path(m.tid, "root") + name, false) || attempt(system.path(name), false) ||
        m.inode == 0)
        return result;
    // A loader may have split the range since; a memfd is also among the descriptors.
    for (const std::string place : {"map_files/", "fd/"})
        for (const std::string& entry : list_folder(system.task_path(m.tid, place)))
            if (const std::string path = system.task_path(m.tid, place + entry);
                without_deleted(link_target(path)) == without_deleted(name) && attempt(path, true))
                return result;
    return result;
}

} // namespace op
