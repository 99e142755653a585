#pragma once

#include "daemon/system/system_view.h"

#include <set>

namespace op {

/// Such as OVERLAYFS_SUPER_MAGIC; 0 if it cannot be told.
u32 file_system_type_of(int file);

/// Tells on which mounts a file may be held open without making anybody's unmount fail.
class mounts {
public:
    /// The collector keeps its root, its program and its working folder busy anyway, and so the session's
    /// folder.
    mounts(system_view system, const std::string& session_dir);

    /// For a file that `task` has mapped.
    bool may_hold(int file, i32 task) const;
    /// Whether it is on a mount that the collector keeps busy anyway.
    bool is_ours(int file) const;

private:
    bool is_container_root(int file, i32 task) const;

    system_view system_;
    std::set<u64> ours_;
};

} // namespace op
