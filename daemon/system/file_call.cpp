#include "daemon/system/file_call.h"

#include "daemon/system/file_pool.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

/// A call that has computed for this long is not worth samples.
constexpr i64 longest_computation_in_a_hurry = 20 * millisecond;
/// Any task's locks are taken for a moment now and then, and /proc may not tell the same later.
constexpr i64 longest_stall_of_task_in_a_hurry = 25 * millisecond;
/// For a thread that has no patience of its own.
constexpr i64 longest_stall_of_finishing = 5 * second;

thread_local const file_patience* patience_of_this_thread = nullptr;

std::shared_ptr<file_job> make_file_job(file_device device, std::function<void()> work)
{
    auto job = std::make_shared<file_job>();
    job->device = device;
    job->work = std::move(work);
    return job;
}

} // namespace

file_patience::file_patience(i64 longest_stall, std::function<bool()> is_in_a_hurry)
    : longest_stall_(longest_stall), is_in_a_hurry_(std::move(is_in_a_hurry)),
      earlier_(std::exchange(patience_of_this_thread, this))
{
}

file_patience::~file_patience()
{
    patience_of_this_thread = earlier_;
}

bool file_patience::is_in_a_hurry()
{
    const file_patience* current = patience_of_this_thread;
    return current && current->is_in_a_hurry_ && current->is_in_a_hurry_();
}

bool file_patience::gives_up(file_job& job) const
{
    const file_pool::progress progress = file_pool::instance().look_at(job);
    if (progress.is_blocked && progress.stalled_for >= longest_stall_)
        return true;
    const bool is_brief_stall =
        progress.is_on_task && progress.stalled_for < longest_stall_of_task_in_a_hurry;
    const bool is_slow =
        (progress.is_blocked && !is_brief_stall) || progress.cpu_time >= longest_computation_in_a_hurry;
    return is_slow && is_in_a_hurry();
}

bool file_patience::wait_for(file_job& job, bool is_held_back) const
{
    constexpr i64 looks_in_a_stall = 100;
    if (is_held_back && gives_up(job))
        return job.is_done;
    while (!file_pool::instance().wait_for(job, longest_stall_ / looks_in_a_stall))
        if (gives_up(job))
            return job.is_done;
    return true;
}

running_call::running_call(file_device device, std::function<void()> work)
{
    if (!patience_of_this_thread) {
        work();
        return;
    }
    job_ = make_file_job(device, std::move(work));
    is_held_back_ = !file_pool::instance().start(job_);
}

running_call& running_call::operator=(running_call&& other) noexcept
{
    std::swap(job_, other.job_);
    std::swap(is_held_back_, other.is_held_back_);
    return *this;
}

running_call::~running_call()
{
    if (!is_done())
        file_pool::instance().cancel(job_);
}

bool running_call::wait() const
{
    if (is_done())
        return true;
    return patience_of_this_thread && patience_of_this_thread->wait_for(*job_, is_held_back_);
}

bool is_in_file_pool()
{
    return file_pool::current_job() != nullptr;
}

bool enter_device(file_device device)
{
    return !is_in_file_pool() || file_pool::instance().move_current_job_to(device);
}

void finish_in_file_pool(file_device device, std::function<void()> work)
{
    const bool is_on_that_device = is_in_file_pool() && file_pool::current_job()->device == device;
    if (is_on_that_device)
        return work();
    const std::shared_ptr<file_job> job = make_file_job(device, std::move(work));
    const bool is_held_back = !file_pool::instance().start(job);
    if (patience_of_this_thread)
        patience_of_this_thread->wait_for(*job, is_held_back);
    else if (!is_in_file_pool())
        file_patience(longest_stall_of_finishing).wait_for(*job, is_held_back);
}

} // namespace op
