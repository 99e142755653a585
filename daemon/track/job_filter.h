#pragma once

#include "daemon/track/process_table.h"

#include <unordered_set>

namespace op {

/// Picks a job's records out of those of the whole system. The job is its first processes and all that they
/// start from now on. Its members are the processes in the table, which nothing else enters.
class job_filter {
public:
    /// With `starts_at_exec` the process is a command that is being held, and it joins at its exec. Otherwise
    /// the processes are read from /proc. Throws if they have ended.
    job_filter(system_view system, process_table& processes, const std::vector<i32>& pids,
               bool starts_at_exec);

    /// False for another process's mapping, name, fork or exit.
    bool admits(const record& r);
    bool is_member(i32 pid) { return processes_.find(pid) || is_missed_member(pid); }
    void on_gap();

private:
    /// For a process that is not in the table: whether it belongs there, and its FORK record was lost.
    bool is_missed_member(i32 pid);
    bool admits_fork(i32 pid, i32 parent);

    system_view system_;
    process_table& processes_;
    std::optional<i32> held_; ///< the command, until its exec
    i64 started_;             ///< when the recording did, in time since the boot
    bool has_gaps_ = false;
    std::unordered_set<i32> strangers_; ///< those that /proc has shown not to belong, since the last gap
};

} // namespace op
