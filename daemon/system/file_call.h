#pragma once

#include "daemon/system/file_job.h"

#include <exception>
#include <memory>

/// Any system call on a profiled program's file can block for ever, even stat() and close(), and parsing one
/// can take long. So such work is a "file call": it runs on a thread of the file_pool, and the caller waits
/// only for as long as it can afford.
namespace op {

/// How long a thread waits for file calls. While none is set on a thread, its calls run on the thread itself.
class file_patience {
public:
    /// A call is given up once it, or another on its device, has been blocked for `longest_stall`. While
    /// `is_in_a_hurry`, it is given up as soon as it blocks or has computed for long. One that only waits
    /// for a CPU is never given up, since the caller would get no more CPU time than the call does.
    explicit file_patience(i64 longest_stall, std::function<bool()> is_in_a_hurry = {});
    file_patience(const file_patience&) = delete;
    file_patience& operator=(const file_patience&) = delete;
    /// The thread's earlier patience holds again.
    ~file_patience();

    /// Whether the calling thread has a patience that says so.
    static bool is_in_a_hurry();

    /// Whether the job is done. `is_held_back` saves a vain wait for one that could not start.
    bool wait_for(file_job& job, bool is_held_back) const;

private:
    bool gives_up(file_job& job) const;

    i64 longest_stall_;
    std::function<bool()> is_in_a_hurry_;
    const file_patience* earlier_;
};

/// A file call without its result. If it is dropped before it has started, it never runs.
class running_call {
public:
    running_call() = default;
    /// `work` must not throw.
    running_call(file_device device, std::function<void()> work);
    running_call(running_call&&) noexcept = default;
    running_call& operator=(running_call&& other) noexcept;
    ~running_call();

    bool is_done() const { return !job_ || job_->is_done; }
    bool wait() const;

private:
    std::shared_ptr<file_job> job_; ///< null if the work was done at once
    bool is_held_back_ = false;
};

/// A file call that was started, and its result. It may be kept and asked again later, or dropped.
template <typename T>
class file_call {
public:
    /// One that is done already.
    explicit file_call(T result) : outcome_(std::make_shared<outcome>(outcome{std::move(result)})) {}
    template <typename Job>
    file_call(file_device device, Job job)
        : outcome_(std::make_shared<outcome>()),
          call_(device, [result = outcome_, job = std::move(job)]() mutable {
              try {
                  result->value.emplace(job());
              } catch (...) {
                  result->failure = std::current_exception();
              }
          })
    {
    }

    /// Waits as this thread's file_patience allows, and tells whether the call is done.
    bool wait() const { return call_.wait(); }
    /// Never waits.
    bool is_done() const { return call_.is_done(); }
    /// Once, when it is done. Throws what the job threw.
    T take()
    {
        if (outcome_->failure)
            std::rethrow_exception(std::exchange(outcome_->failure, nullptr));
        return std::move(*outcome_->value);
    }

private:
    struct outcome {
        std::optional<T> value;
        std::exception_ptr failure;
    };
    std::shared_ptr<outcome> outcome_;
    running_call call_;
};

/// The job may outlive the caller, so it must own all that it uses. It must be copyable, and return a value.
template <typename Job>
auto start_file_call(file_device device, Job job)
{
    return file_call<std::invoke_result_t<Job&>>(device, std::move(job));
}

/// The job's result, or nothing if it was given up.
template <typename Job>
std::optional<std::invoke_result_t<Job&>> try_file_call(file_device device, Job job)
{
    auto call = start_file_call(device, std::move(job));
    if (!call.wait())
        return std::nullopt;
    return call.take();
}

/// For a job that is about to use another device than the one that it was started for. False if that device
/// is known to hang, in which case the job must leave it alone.
bool enter_device(file_device device);

/// Whether the calling thread is one of the file_pool's.
bool is_in_file_pool();
/// Runs `work` on the file_pool, even if the caller stops waiting for it. Any thread waits, except the pool's
/// own. `work` must not throw.
void finish_in_file_pool(file_device device, std::function<void()> work);

} // namespace op
