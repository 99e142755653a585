#pragma once

#include "daemon/system/accounts.h"
#include "daemon/track/process.h"
#include "libop/model/labels.h"

namespace op {

/// The labels of a process that no record carries, and that are read from /proc: its user, its command line,
/// and its cgroup on kernels whose samples lack it. A process that ends before its first sample is read has
/// none of them.
class process_labels {
public:
    process_labels(const system_view& system, bool with_command)
        : system_(system), users_(system), with_command_(with_command)
    {
    }

    struct reading {
        u64 process_id = 0;
        label_set labels;
        u64 version = 0;     ///< changes when the labels do
        u64 good_until = 0;  ///< on the samples' clock
        u64 next_period = 0; ///< for which the next reading will be good
    };
    /// For a sample at this time. Servers change their user soon after their start, so a young process is
    /// read again sooner than an old one.
    const reading& of(const process& sampled, u64 time, bool with_cgroup);

private:
    std::optional<label_set> read(const process& sampled, i32 task, bool with_cgroup);

    system_view system_;
    user_names users_;
    bool with_command_;
    /// A process has the slot of its pid, until another takes that over and it has to be read again.
    std::vector<reading> readings_ = std::vector<reading>(1024);
    u64 last_version_ = 0;
};

} // namespace op
