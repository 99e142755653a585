#pragma once

#include "libutil++/os/file.h"

struct perf_event_attr;

namespace op {

/// What an event is attached to.
struct event_target {
    int pid = -1; ///< a task, -1 for all, or a cgroup's descriptor
    int cpu = -1;
    bool is_cgroup = false;
};

/// An event's totals, with those of the tasks that inherited it. Times are nanoseconds.
struct event_reading {
    u64 count = 0;
    u64 enabled = 0;
    u64 running = 0; ///< the part of `enabled` in which it was on a counter
    u64 lost = 0;    ///< records; 0 before Linux 6.0

    event_reading& operator+=(const event_reading& other)
    {
        count += other.count;
        enabled += other.enabled;
        running += other.running;
        lost += other.lost;
        return *this;
    }
};

/// The system calls of perf events. Tests pass a fake that follows the kernel's rules for other machines.
class perf_kernel {
public:
    virtual ~perf_kernel() = default;

    /// perf_event_open. On failure the result is empty and errno is set.
    virtual unique_fd open(const perf_event_attr& attr, const event_target& target) = 0;
    /// For an event whose read format has both times. All is 0 if it cannot be read.
    virtual event_reading read(int event) = 0;
    virtual void enable(int event, bool on) = 0;
    /// Sends an event's records to the ring of another. On failure errno is set.
    virtual bool share_ring(int event, int owner) = 0;
    /// Keeps this thread busy on that CPU, for `cpu_time` or until `is_done`. False if it may not run there.
    virtual bool work_on(int cpu, i64 cpu_time, const std::function<bool()>& is_done) = 0;
};

perf_kernel& running_kernel();

} // namespace op
