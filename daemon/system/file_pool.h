#pragma once

#include "daemon/system/file_job.h"

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>

namespace op {

/// The threads that make the system calls which a hung file system can leave unanswered. Such a call cannot
/// be cancelled, so each device may take only a few threads, and its further jobs queue. Use it through
/// file_call.h. Any thread may call it.
class file_pool {
public:
    using job_pointer = std::shared_ptr<file_job>;

    static constexpr size_t most_threads = 64;
    static constexpr size_t most_jobs_of_a_device = 4;

    /// It is never destroyed, since a thread that is stuck cannot be joined.
    static file_pool& instance();
    /// The job that the calling thread runs; null unless it is one of the pool's.
    static const file_job* current_job();

    /// False if the job has to wait until its device has finished another.
    bool start(job_pointer job);
    /// Takes the job out of the queue, if it is still there.
    void cancel(const job_pointer& job);
    /// False if the job is still not done after that time.
    bool wait_for(const file_job& job, i64 duration);
    /// Counts the calling thread's job against another device from now on. False, and nothing changes, if
    /// that device has used up its threads on jobs that are stuck.
    bool move_current_job_to(file_device device);

    /// How a job that is not done is getting on. For one in the queue, it tells of the jobs that it waits
    /// for.
    struct progress {
        bool is_blocked = false; ///< it sleeps in the kernel, as opposed to running or waiting for a CPU
        bool is_on_task = false; ///< it runs, and its device is a task
        i64 stalled_for = 0;     ///< how long it has been blocked, or another job of its device if longer
        i64 cpu_time = 0;
    };
    progress look_at(file_job& job);

private:
    file_pool() = default;
    void serve();
    void add_thread();
    void dispatch(std::unique_lock<std::mutex>& lock);
    std::vector<file_job*> running_on(file_device device) const;
    std::vector<file_job*> holding_back(file_device device) const;
    job_pointer take_next();

    std::mutex mutex_;
    std::condition_variable job_queued_, job_done_;
    std::deque<job_pointer> queue_;
    std::vector<file_job*> running_;
    size_t threads_ = 0;
    /// The lowest of all jobs so far. Idle threads have it, so that they wake as quickly as any caller would.
    std::atomic<int> lowest_niceness_{std::numeric_limits<int>::max()};
};

} // namespace op
