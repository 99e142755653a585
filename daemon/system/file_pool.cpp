#include "daemon/system/file_pool.h"

#include "libutil++/base/format.h"
#include "libutil++/os/process.h"
#include "libutil++/proc/task_stat.h"

#include <algorithm>
#include <thread>

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace op {
namespace {

/// The threads that stay when there is nothing to do: one for each thread that starts jobs.
constexpr size_t most_idle_threads = 2;
/// Stuck tasks are easier to come by than hung file systems, so they may not take all threads.
constexpr size_t most_jobs_of_tasks = file_pool::most_threads / 2;
/// A job that has been blocked for this long counts as stuck when another wants to join its device.
constexpr i64 stall_of_a_stuck_job = 250 * millisecond;

thread_local file_job* job_of_this_thread = nullptr;

/// Whether one of our threads runs, or waits only for a CPU.
bool is_runnable(pid_t thread)
{
    const auto now = parse_task_stat(read_setting(strf("/proc/self/task/{}/stat", thread)));
    return now && now->state == 'R';
}

/// For the calling thread, which must be one of the pool's. On Linux each thread has its own.
void set_niceness(int wanted)
{
    thread_local std::optional<int> current;
    if (std::exchange(current, wanted) != wanted)
        setpriority(PRIO_PROCESS, 0, wanted);
}

/// Brings what is known of a running job up to date.
file_pool::progress observe(file_job::running_state& job)
{
    timespec used{};
    clock_gettime(job.cpu_clock, &used);
    const i64 cpu_time = nanoseconds(used), now = monotonic_now();
    const bool has_run = job.first_cpu_time && cpu_time != job.last_cpu_time;
    const bool is_blocked = !is_runnable(job.thread);
    if (has_run || !is_blocked)
        job.last_progress = now;
    job.first_cpu_time = job.first_cpu_time.value_or(cpu_time);
    job.last_cpu_time = cpu_time;
    return {.is_blocked = is_blocked,
            .stalled_for = now - job.last_progress,
            .cpu_time = cpu_time - *job.first_cpu_time};
}

/// The progress of the job that gets on best.
file_pool::progress observe_all(const std::vector<file_job*>& jobs)
{
    file_pool::progress best{.is_blocked = true, .stalled_for = std::numeric_limits<i64>::max()};
    for (file_job* job : jobs) {
        const file_pool::progress one = observe(*job->running);
        best.is_blocked = best.is_blocked && one.is_blocked;
        best.stalled_for = std::min(best.stalled_for, one.stalled_for);
        best.cpu_time = std::max(best.cpu_time, one.cpu_time);
    }
    return best;
}

} // namespace

file_pool& file_pool::instance()
{
    static auto* const pool = new file_pool;
    return *pool;
}

const file_job* file_pool::current_job()
{
    return job_of_this_thread;
}

std::vector<file_job*> file_pool::running_on(file_device device) const
{
    std::vector<file_job*> jobs;
    std::copy_if(running_.begin(), running_.end(), std::back_inserter(jobs),
                 [&](const file_job* job) { return job->device == device; });
    return jobs;
}

/// The running jobs of which one must end before that device may have another. None if it may now.
std::vector<file_job*> file_pool::holding_back(file_device device) const
{
    if (running_.size() < most_jobs_of_a_device)
        return {};
    if (std::vector<file_job*> own = running_on(device); own.size() >= most_jobs_of_a_device)
        return own;
    std::vector<file_job*> of_tasks;
    std::copy_if(running_.begin(), running_.end(), std::back_inserter(of_tasks),
                 [](const file_job* job) { return is_task(job->device); });
    if (is_task(device) && of_tasks.size() >= most_jobs_of_tasks)
        return of_tasks;
    return {};
}

file_pool::job_pointer file_pool::take_next()
{
    const auto next = std::find_if(queue_.begin(), queue_.end(),
                                   [&](const job_pointer& job) { return holding_back(job->device).empty(); });
    if (next == queue_.end())
        return nullptr;
    job_pointer job = std::move(*next);
    queue_.erase(next);
    return job;
}

void file_pool::serve()
{
    const auto thread = static_cast<pid_t>(syscall(SYS_gettid));
    clockid_t cpu_clock{};
    pthread_getcpuclockid(pthread_self(), &cpu_clock);

    std::unique_lock lock(mutex_);
    while (true) {
        job_pointer job = take_next();
        if (!job && threads_ - running_.size() > most_idle_threads)
            break;
        if (!job) {
            job_queued_.wait(lock);
            continue;
        }
        job->running = {.thread = thread, .cpu_clock = cpu_clock, .last_progress = monotonic_now()};
        running_.push_back(job.get());
        lock.unlock();

        set_niceness(job->niceness);
        job_of_this_thread = job.get();
        job->work();
        job->work = nullptr; // it may own files, and closing one can block too
        job_of_this_thread = nullptr;
        set_niceness(lowest_niceness_);

        lock.lock();
        std::erase(running_, job.get());
        job->running.reset();
        job->is_done = true;
        lock.unlock(); // so that the waiter does not wake only to wait for the mutex
        job_done_.notify_all();
        lock.lock();
    }
    --threads_;
}

void file_pool::add_thread()
{
    sigset_t all{}, before{};
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before); // the new thread inherits the mask
    try {
        std::thread([this] { serve(); }).detach();
        ++threads_;
    } catch (const std::system_error&) { // a limit on tasks: the job waits for one of the threads there are
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

/// Sees to it that each queued job which may run now has a thread to take it.
void file_pool::dispatch(std::unique_lock<std::mutex>& lock)
{
    const auto may_run = [&](const job_pointer& job) { return holding_back(job->device).empty(); };
    const auto ready = static_cast<size_t>(std::count_if(queue_.begin(), queue_.end(), may_run));
    const size_t idle_threads = threads_ - running_.size();
    if (idle_threads < ready && threads_ < most_threads)
        add_thread();
    lock.unlock();
    if (ready != 0)
        job_queued_.notify_one();
}

bool file_pool::start(job_pointer job)
{
    job->niceness = getpriority(PRIO_PROCESS, 0);
    std::unique_lock lock(mutex_);
    lowest_niceness_ = std::min(lowest_niceness_.load(), job->niceness);
    const bool may_run = holding_back(job->device).empty();
    queue_.push_back(std::move(job));
    if (may_run)
        dispatch(lock);
    return may_run;
}

void file_pool::cancel(const job_pointer& job)
{
    const std::lock_guard lock(mutex_);
    std::erase(queue_, job);
}

bool file_pool::wait_for(const file_job& job, i64 duration)
{
    std::unique_lock lock(mutex_);
    return job_done_.wait_for(lock, std::chrono::nanoseconds(duration), [&] { return job.is_done.load(); });
}

bool file_pool::move_current_job_to(file_device device)
{
    std::unique_lock lock(mutex_);
    if (job_of_this_thread->device == device)
        return true;
    const std::vector<file_job*> ahead = holding_back(device);
    if (!ahead.empty() && observe_all(ahead).stalled_for >= stall_of_a_stuck_job)
        return false;
    job_of_this_thread->device = device;
    dispatch(lock); // its earlier device may have a job waiting
    return true;
}

file_pool::progress file_pool::look_at(file_job& job)
{
    const std::lock_guard lock(mutex_);
    if (job.is_done)
        return {};
    if (job.running) {
        progress own = observe(*job.running);
        own.is_on_task = is_task(job.device);
        for (file_job* other : running_on(job.device))
            if (own.is_blocked && other != &job)
                own.stalled_for = std::max(own.stalled_for, observe(*other->running).stalled_for);
        return own;
    }
    std::vector<file_job*> ahead = holding_back(job.device);
    const bool has_idle_thread = threads_ > running_.size();
    if (ahead.empty() && has_idle_thread)
        return {};
    return observe_all(ahead.empty() ? running_ : ahead);
}

} // namespace op
