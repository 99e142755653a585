#include "daemon/track/mapped_file.h"

#include "daemon/track/mounts.h"

#include <linux/magic.h>
#include <sys/sysmacros.h>
#include <unistd.h>

namespace op {
namespace {

/// Such a file system's server belongs to a user, who could leave every call on it unanswered.
bool is_on_foreign_fuse(const system_view& system, const mapping_record& mapped)
{
    const bool has_anonymous_device = mapped.device != 0 && major(mapped.device) == 0;
    if (!has_anonymous_device)
        return false;
    const std::string mountinfo = system.task_text(mapped.tid, "mountinfo");
    const std::string device = strf("0:{}", minor(mapped.device));
    for (std::string_view rest = mountinfo; !rest.empty();) {
        std::string_view line = take_until(rest, '\n');
        take_word(line); // the mount's id
        take_word(line); // its parent's
        const auto mentions = [&](std::string_view text) {
            return line.find(text) != std::string_view::npos;
        };
        const bool is_the_mount = take_word(line) == device;
        if (is_the_mount && mentions(" - fuse") && mentions("user_id="))
            return !mentions("user_id=0,") && !mentions(strf("user_id={},", geteuid()));
    }
    return false;
}

bool has_mapped_inode(int file, const mapping_record& mapped)
{
    const struct stat status = status_of(file);
    if (status.st_ino != mapped.inode)
        return false;
    if (status.st_dev == mapped.device)
        return true;
    // On these, stat() gives another device than the one in a mapping's record.
    const u32 type = file_system_type_of(file);
    return type == OVERLAYFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC;
}

/// Tries one path after another, and remembers the most telling cause of failure.
class mapped_file_search {
public:
    explicit mapped_file_search(const mapping_record& mapped) : mapped_(mapped) {}

    /// For a link under /proc/PID, which leads to a file that the process holds.
    bool try_link(const std::string& path) { return try_path(path, true); }
    bool try_path(const std::string& path, bool is_link_of_process = false)
    {
        unique_fd file = open_regular(path);
        if (!file) {
            // The links under /proc need privilege, so a refusal there says nothing about the file.
            if (errno == EMFILE || (errno == EACCES && !is_link_of_process))
                result_.cause = errno;
            return false;
        }
        if (mapped_.inode != 0 && !has_mapped_inode(file.get(), mapped_))
            return false;
        result_ = {std::move(file), is_link_of_process};
        return true;
    }
    opened_mapping result() { return std::move(result_); }

private:
    const mapping_record& mapped_;
    opened_mapping result_{.cause = ENOENT};
};

} // namespace

std::string_view without_deleted(std::string_view name)
{
    constexpr std::string_view mark = " (deleted)";
    return name.ends_with(mark) ? name.substr(0, name.size() - mark.size()) : name;
}

opened_mapping open_mapped_file(const system_view& system, const mapping_record& mapped)
{
    if (is_on_foreign_fuse(system, mapped))
        return {.cause = EPERM};
    mapped_file_search search(mapped);
    const auto in_proc = [&](const std::string& entry) { return system.task_path(mapped.tid, entry); };
    // Without an inode to compare, a link of the process might lead to the file of a later mapping.
    const bool may_use_links = mapped.inode != 0;
    if (may_use_links) {
        const std::string range = strf("map_files/{:x}-{:x}", mapped.start.value, mapped.end.value);
        if (search.try_link(in_proc(range)) || search.try_link(in_proc("exe")))
            return search.result();
    }
    const std::string name(mapped.name);
    if (search.try_path(in_proc("root") + name) || search.try_path(system.path(name)) || !may_use_links)
        return search.result();

    // A loader may have split the range since. A memfd is also among the descriptors.
    for (const std::string links : {"map_files/", "fd/"}) {
        for (const std::string& entry : list_folder(in_proc(links))) {
            const std::string link = in_proc(links + entry);
            if (without_deleted(link_target(link)) == without_deleted(name) && search.try_link(link))
                return search.result();
        }
    }
    return search.result();
}

} // namespace op
