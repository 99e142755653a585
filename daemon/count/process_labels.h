#pragma once

#include "daemon/system/accounts.h"
#include "daemon/track/process.h"
#include "libop/model/labels.h"

#include <unordered_map>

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
        label_set labels;
        u64 version = 0;       ///< changes when the labels do
        u64 good_until = 0;    ///< on the samples' clock
        u64 next_period = 0;   ///< for which the next reading will be good
        bool is_in_use = true; ///< in this interval
    };
    /// For a sample at this time. Servers change their user soon after their start, so a young process is
    /// read again sooner than an old one.
    const reading& of(const process& sampled, u64 time, bool with_cgroup);
    /// Forgets the processes that were not sampled in the last interval.
    void begin_interval();

private:
    std::optional<label_set> read(const process& sampled, bool with_cgroup);

    system_view system_;
    user_names users_;
    bool with_command_;
    std::unordered_map<u64, reading> readings_; ///< by the process's id
    u64 last_version_ = 0;
};

} // namespace op
