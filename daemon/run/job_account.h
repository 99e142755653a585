#pragma once

#include "daemon/source/sampler.h"
#include "libutil++/os/process.h"

namespace op {

/// Compares the CPU time that a job used with the time that its samples stand for, and finds the cause of a
/// shortfall. It is for a sampler whose events follow tasks, as a plain user's do. Those miss tasks that end
/// within one sampling period, and set-ID programs.
///
/// Only the collector's main thread uses it.
class job_account {
public:
    /// `attached_pids` are the running processes that were chosen; none for a command. `source` must outlive
    /// this object.
    job_account(system_view system, const sampler& source, std::vector<i32> attached_pids);

    /// Call it for every record. `event` is as in record_origin.
    void note(const record& r, u32 event);
    /// Call it now and then. It reads the CPU time of the attached processes, which cannot be had once they
    /// have ended. `lost_samples` counts from the start.
    void look(u64 lost_samples);
    /// Call it at the end. It adds the job's CPU time, and the part that went unsampled if that is more than
    /// chance explains. `command_usage` is that of a command which has ended.
    void settle(std::optional<cpu_usage> command_usage, u64 lost_samples, counters& into);

private:
    /// The job's state at one moment, all counted from the start of sampling.
    struct balance {
        cpu_usage used;
        u64 samples = 0;      ///< of the time event, with those that were lost
        event_reading totals; ///< of the time event
    };
    /// Of all CPUs since the boot, in the kernel's clock ticks.
    struct machine_time {
        u64 busy = 0;
        u64 stolen = 0; ///< by the host of a virtual machine
    };
    machine_time read_machine_time() const;
    i64 without_steal(u64 running_time) const;
    const encoded_event& time_event() const { return source_.events()[time_event_]; }
    std::optional<cpu_usage> usage_of_attached() const;
    i64 sampled_time(const balance& state, i64 expected) const;
    i64 period_in_nanoseconds() const;
    i64 part_in_short_tasks(i64 missing, i64 tolerated) const;

    system_view system_;
    const sampler& source_;
    std::vector<i32> attached_pids_;
    u32 time_event_ = 0; ///< the event that best stands for time
    cpu_usage used_at_start_;
    machine_time machine_at_start_ = read_machine_time();
    std::optional<balance> latest_;
    u64 samples_ = 0; ///< of the time event
    u64 new_tasks_ = 0;
    bool saw_set_id_exec_ = false;
    bool was_throttled_ = false;
};

} // namespace op
