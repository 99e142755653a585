#pragma once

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

private:
    void run()
    {
        for (;;) {
            std::unique_lock lock(mutex_);
            ready_.wait(lock, [&] { return !jobs_.empty(); });
            const std::function<void()> job = std::move(jobs_.front());
            jobs_.pop_front();
            lock.unlock();
            if (!job)
                return;
            job();
        }
    }

    std::mutex mutex_;
    std::condition_variable ready_;
    std::deque<std::function<void()>> jobs_;
    std::thread thread_;
};

} // namespace op
