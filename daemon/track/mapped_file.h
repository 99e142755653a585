#pragma once

#include "daemon/source/records.h"
#include "daemon/system/file_call.h"
#include "daemon/system/program_root.h"
#include "libutil++/base/hash.h"
#include "libutil++/proc/maps.h"

namespace op {

/// The name without the kernel's " (deleted)".
std::string_view without_deleted(std::string_view name);

/// The path of a task's program; empty for a kernel thread, or if /proc does not tell.
inline std::string executable_of(const system_view& system, i32 task)
{
    return std::string(without_deleted(system.task_link(task, "exe")));
}

/// The result points into `entry`.
inline mapping_record as_mapping_record(const maps_entry& entry, i32 pid, i32 task)
{
    return {pid, task, entry.start, entry.end, entry.offset, entry.device, entry.inode, {}, entry.name};
}

/// For the vDSO and libraries, which a 64-bit process has above 4 GB.
inline bool is_in_32_bit_process(const mapping_record& mapped)
{
    return mapped.start.value >> 32 == 0;
}

/// An `image::instance` for a file whose content is not known. It is never 0.
inline u64 instance_of_inode(const mapping_record& mapped)
{
    return hash_pair(mapped.device, mapped.inode) | 1;
}

/// A mapping's record that owns its texts, as a file call needs it.
class owned_mapping {
public:
    explicit owned_mapping(const mapping_record& mapped)
        : numbers_(mapped), build_id_(mapped.build_id), name_(mapped.name)
    {
    }
    /// The result points into this object.
    mapping_record record() const;

private:
    mapping_record numbers_;
    std::string build_id_, name_;
};

struct opened_mapping : opened_file {
    bool still_mapped = false; ///< it was reached through the process, which proves that it is the same file
};

/// Opens the very file that a process mapped: deleted, in another mount namespace, or a memfd.
/// A file at the same path with another inode is never returned. Call it inside a file call.
opened_mapping open_mapped_file(const system_view& system, const mapping_record& mapped);
/// That file call.
file_call<opened_file> start_opening_mapped_file(const system_view& system, const mapping_record& mapped);

} // namespace op
