#pragma once

#include "libutil++/os/process.h"

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace op {

/// Runs jobs in order on a thread of its own, so that a slow disk never holds up the rings. Jobs must not
/// throw.
class worker {
public:
    worker() : thread_([this] { run(); }) {}
    worker(const worker&) = delete;
    worker& operator=(const worker&) = delete;
    /// Finishes all jobs first.
    ~worker()
    {
        post({});
        thread_.join();
    }

    void post(std::function<void()> job)
    {
        const std::lock_guard lock(mutex_);
        jobs_.push_back(std::move(job));
        ready_.notify_one();
    }

    /// How many jobs have not ended.
    size_t backlog()
    {
        const std::lock_guard lock(mutex_);
        return jobs_.size() + (job_started_at_ ? 1 : 0);
    }

    /// For how long the job at hand has been running; 0 if there is none.
    i64 time_in_job()
    {
        const std::lock_guard lock(mutex_);
        return job_started_at_ ? monotonic_now() - *job_started_at_ : 0;
    }

private:
    void run()
    {
        for (;;) {
            std::unique_lock lock(mutex_);
            job_started_at_.reset();
            ready_.wait(lock, [&] { return !jobs_.empty(); });
            const std::function<void()> job = std::move(jobs_.front());
            jobs_.pop_front();
            job_started_at_ = monotonic_now();
            lock.unlock();
            if (!job)
                return;
            job();
        }
    }

    std::mutex mutex_;
    std::condition_variable ready_;
    std::deque<std::function<void()>> jobs_;
    std::optional<i64> job_started_at_;
    std::thread thread_;
};

} // namespace op
