#pragma once

#include "daemon/system/program_file.h"
#include "daemon/system/system_view.h"

#include <set>

namespace op {

/// Tells on which mounts a file may be held open without making anybody's unmount fail. It never changes,
/// so any thread may use it.
class mounts {
public:
    /// The collector keeps its root, its program and its working folder busy anyway, and so the session's
    /// folder.
    mounts(system_view system, const std::string& session_dir);

    /// For a file that `task` has mapped.
    bool may_hold(const program_file& file, i32 task) const;
    /// Whether it is on a mount that the collector keeps busy anyway.
    bool is_ours(const program_file& file) const;

private:
    bool is_container_root(const program_file& file, i32 task) const;

    system_view system_;
    std::set<u64> ours_;
};

} // namespace op
