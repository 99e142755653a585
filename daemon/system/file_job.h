#pragma once

#include "libutil++/base/text.h"

#include <atomic>
#include <functional>

#include <sys/types.h>

namespace op {

/// What a file call may get stuck on: a file system, by its device number, or else `task_as_device()`.
using file_device = u64;

/// Much of /proc/TASK takes a lock that the task may hold while it waits for a hung file system.
constexpr file_device task_as_device(i32 task)
{
    return u64{1} << 63 | static_cast<u32>(task);
}
constexpr bool is_task(file_device device)
{
    return device >> 63 != 0;
}

/// One piece of work for the file_pool. The pool's mutex guards what may change, except `is_done`.
struct file_job {
    file_device device = 0;
    std::function<void()> work; ///< must not throw
    int niceness = 0;           ///< of the thread that started it, which is what it runs with
    std::atomic<bool> is_done{false};

    /// Set while a thread runs the job.
    struct running_state {
        pid_t thread;
        clockid_t cpu_clock;
        /// The thread's CPU time when the job was first looked at, and when it was last.
        std::optional<i64> first_cpu_time;
        i64 last_cpu_time = 0;
        i64 last_progress; ///< monotonic: when the thread was last seen to run
    };
    std::optional<running_state> running;
};

} // namespace op
