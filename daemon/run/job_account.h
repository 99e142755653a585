#pragma once

#include "daemon/source/sampler.h"
#include "libutil++/os/process.h"

namespace op {

/// Compares the CPU time that a job used with what its samples stand for. It is for a sampler whose events
/// follow tasks, as a plain user's do: those miss short-lived tasks and set-ID programs.
class job_account {
public:
    /// `running` are the processes that were attached to; none for a command.
    job_account(system_view system, const sampler& source, std::vector<i32> running);

    void note(const record& r, u32 event);
    /// Reads the CPU time of the running processes, which is gone once they have ended.
    void look(u64 lost_samples);
    /// Adds the time that went unsampled, if that is more than chance explains. `usage` is that of a command.
    void settle(std::optional<cpu_usage> usage, u64 lost_samples, counters& into);

private:
    struct balance {
        cpu_usage used;
        u64 samples = 0;
        event_reading totals;
    };
    std::optional<cpu_usage> usage_of_running() const;
    i64 sampled_time(const balance& b, i64 expected) const;

    system_view system_;
    const sampler& source_;
    std::vector<i32> running_;
    u32 event_ = 0; ///< the one that best stands for time
    cpu_usage at_start_;
    std::optional<balance> latest_;
    u64 samples_ = 0, new_tasks_ = 0;
    bool saw_set_id_exec_ = false, was_throttled_ = false;
};

} // namespace op
