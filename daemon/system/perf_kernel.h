#pragma once

#include "libutil++/os/file.h"

#include <functional>

struct perf_event_attr;

namespace op {

/// What a perf event is attached to: the `pid` and `cpu` arguments of perf_event_open(2).
struct event_target {
    static constexpr int every_task = -1;
    static constexpr int calling_thread = 0;
    static constexpr int every_cpu = -1;

    int pid = every_task; ///< a thread's id; with `is_cgroup`, a descriptor of the cgroup's folder
    int cpu = every_cpu;
    bool is_cgroup = false;

    /// Whether the event follows one task. All other events need more privilege.
    bool is_task() const { return pid != every_task && !is_cgroup; }
};

/// What read(2) on a perf event gives, in the kernel's order. It includes the tasks that inherited the event.
struct event_reading {
    u64 count = 0;
    u64 enabled = 0; ///< nanoseconds
    u64 running = 0; ///< the part of `enabled` in which the event had a counter
    u64 lost = 0;    ///< records that did not fit in the perf ring; 0 before Linux 6.0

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
/// An `event` is a descriptor from open().
class perf_kernel {
public:
    virtual ~perf_kernel() = default;

    /// perf_event_open(2). On failure the result is empty and errno is set.
    virtual unique_fd open(const perf_event_attr& attr, const event_target& target) = 0;
    /// The event's read_format must have PERF_FORMAT_TOTAL_TIME_ENABLED and _RUNNING. All fields are 0 if the
    /// event cannot be read.
    virtual event_reading read(int event) = 0;
    virtual void enable(int event, bool on) = 0;
    /// Sends an event's records to the perf ring of the event `owner`. On failure errno is set.
    virtual bool share_ring(int event, int owner) = 0;
    /// Has a probe ignore one thread, by its id in the initial pid namespace. A kernel may refuse.
    virtual void ignore_thread(int event, i32 tid) = 0;
    /// Keeps the calling thread busy on that CPU, for `cpu_time` nanoseconds or until `is_done` returns true.
    /// False if the thread may not run there.
    virtual bool work_on(int cpu, i64 cpu_time, const std::function<bool()>& is_done) = 0;
};

/// The real system calls. The object has no state, so any thread may use it.
perf_kernel& running_kernel();

} // namespace op
