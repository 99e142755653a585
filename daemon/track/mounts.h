#pragma once

#include "daemon/system/system_view.h"

#include <set>

namespace op {

/// Tells on which mounts a file may be held open without making anybody's unmount fail.
class mounts {
public:
    /// The collector keeps its root, its program and its working folder busy anyway, and so the session's
    /// folder.
    mounts(system_view system, const std::string& session_dir);

    /// For a file that `task` has mapped.
    bool may_hold(int file, i32 task) const;
    bool is_ours(int file) const;

private:
    bool is_container_root(int file, i32 task) const;

    system_view system_;
    std::set<u64> ours_;
};

} // namespace op
