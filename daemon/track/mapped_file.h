#pragma once

#include "daemon/source/records.h"
#include "daemon/system/system_view.h"

namespace op {

/// The name without the kernel's " (deleted)".
std::string_view without_deleted(std::string_view name);

struct opened_mapping {
    unique_fd fd;
    bool still_mapped = false; ///< it was reached through the process, which proves that it is the same file
    int cause = 0;             ///< the errno to report if there is no file
};

/// Opens the very file that a process mapped: deleted, in another mount namespace, or a memfd.
/// A file at the same path with another inode is never returned.
opened_mapping open_mapped_file(const system_view& system, const mapping_record& m);

} // namespace op
