#include "daemon/track/mapped_file.h"

#include <linux/magic.h>

namespace op {
namespace {

bool has_mapped_inode(const program_file& file, const mapping_record& mapped)
{
    if (file.status().st_ino != mapped.inode)
        return false;
    // On these, stat() gives another device than the one in a mapping's record.
    const u32 type = file.file_system_type();
    return file.status().st_dev == mapped.device || type == OVERLAYFS_SUPER_MAGIC ||
           type == BTRFS_SUPER_MAGIC;
}

/// Is offered one file after another, and remembers the most telling cause of failure.
class mapped_file_search {
public:
    explicit mapped_file_search(const mapping_record& mapped) : mapped_(mapped) { result_.cause = ENOENT; }

    /// For a link under /proc/PID, which leads to a file that the process holds.
    bool accepts_link(opened_file opened) { return accepts(std::move(opened), true); }
    bool accepts(opened_file opened, bool is_link_of_process = false)
    {
        if (!opened.file) {
            // The links under /proc need privilege, so a refusal there says nothing about the file.
            const bool is_refusal = (opened.cause == EACCES || opened.cause == EPERM) && !is_link_of_process;
            if (is_refusal || opened.cause == EMFILE || opened.cause == ETIMEDOUT)
                result_.cause = opened.cause;
            return false;
        }
        if (mapped_.inode != 0 && !has_mapped_inode(*opened.file, mapped_))
            return false;
        result_ = {std::move(opened), is_link_of_process};
        return true;
    }
    opened_mapping result() { return std::move(result_); }

private:
    const mapping_record& mapped_;
    opened_mapping result_;
};

/// The entries of /proc/TASK that link to a file of that name. A loader may have split the mapping's range
/// since its record was written, and a memfd is also among the descriptors.
strings links_with_name(const system_view& system, i32 task, std::string_view name)
{
    strings found;
    if (!enter_device(task_as_device(task)))
        return found;
    for (const std::string links : {"map_files/", "fd/"})
        for (const std::string& entry : list_folder(system.task_path(task, links)))
            if (without_deleted(system.task_link(task, links + entry)) == without_deleted(name))
                found.push_back(links + entry);
    return found;
}

} // namespace

std::string_view without_deleted(std::string_view name)
{
    constexpr std::string_view mark = " (deleted)";
    return name.ends_with(mark) ? name.substr(0, name.size() - mark.size()) : name;
}

mapping_record owned_mapping::record() const
{
    mapping_record mapped = numbers_;
    mapped.build_id = build_id_;
    mapped.name = name_;
    return mapped;
}

opened_mapping open_mapped_file(const system_view& system, const mapping_record& mapped)
{
    const program_root theirs(system, mapped.tid), ours(system);
    if (theirs.is_foreign_fuse(mapped.device))
        return {{.cause = EPERM}};
    mapped_file_search search(mapped);
    // Without an inode to compare, a link of the process might lead to the file of a later mapping.
    const bool may_use_links = mapped.inode != 0;
    if (may_use_links) {
        const std::string range = strf("map_files/{:x}-{:x}", mapped.start.value, mapped.end.value);
        if (search.accepts_link(theirs.open_link(range)) || search.accepts_link(theirs.open_link("exe")))
            return search.result();
    }
    if (search.accepts(theirs.open(mapped.name)) || search.accepts(ours.open(mapped.name)) || !may_use_links)
        return search.result();
    for (const std::string& link : links_with_name(system, mapped.tid, mapped.name))
        if (search.accepts_link(theirs.open_link(link)))
            break;
    return search.result();
}

file_call<opened_file> start_opening_mapped_file(const system_view& system, const mapping_record& mapped)
{
    return start_file_call(mapped.device, [system, owned = owned_mapping(mapped)]() -> opened_file {
        return open_mapped_file(system, owned.record());
    });
}

} // namespace op
