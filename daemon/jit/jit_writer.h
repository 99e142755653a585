#pragma once

#include "daemon/jit/jit_clock.h"
#include "daemon/system/system_view.h"

#include <set>

#include <sys/stat.h>

namespace op {

/// What /proc tells about the process that writes a perf map or jitdump, and so which files can be its own.
/// It belongs inside a file call.
class jit_writer {
public:
    /// At the first look. `task` may be a thread of the process, or its parent if it has gone.
    void read_start(const system_view& system, i32 pid, i32 task);
    /// `status` is the text of /proc/TASK/status.
    void read_users(std::string_view status);

    /// Whether the file belongs to a user that the process has had, or to one that it may have started as
    /// and that could change the process anyway: root, or the root of its user namespace.
    bool may_own(const struct stat& file) const;
    /// Whether the file was last written before the process started.
    bool is_younger_than(const struct stat& file) const;
    const writer_times& times() const { return times_; }

private:
    std::set<uid_t> users_;
    uid_t namespace_root_ = 0;
    i64 started_ = 0; ///< on the wall clock; 0 if it is not known
    writer_times times_;
};

} // namespace op
