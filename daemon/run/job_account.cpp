#include "daemon/run/job_account.h"

#include "libutil++/proc/task_stat.h"

#include <cmath>

#include <unistd.h>

namespace op {
namespace {

/// At a set-ID exec the kernel takes a task's events away, and writes the record of an exit. The process
/// lives on, and its files under /proc become root's.
bool has_run_set_id_exec(const system_view& system, i32 pid)
{
    struct stat status {};
    if (stat(system.task_path(pid, "stat").c_str(), &status) != 0 || status.st_uid == geteuid())
        return false;
    const std::optional<task_stat> now = parse_task_stat(system.task_text(pid, "stat"));
    return now && !now->is_exiting;
}

/// The kernel knows the sum of user and kernel time, but divides it by what its ticks happened to meet.
double error_of_split(const cpu_usage& used)
{
    constexpr double longest_tick = 10 * millisecond;
    const auto user = static_cast<double>(used.user), kernel = static_cast<double>(used.kernel);
    return std::sqrt(longest_tick * user * (kernel + longest_tick) / (user + kernel + longest_tick));
}

} // namespace

job_account::job_account(system_view system, const sampler& source, std::vector<i32> running)
    : system_(std::move(system)), source_(source), running_(std::move(running)),
      at_start_(usage_of_running().value_or(cpu_usage()))
{
    const std::vector<encoded_event>& events = source.events();
    const auto timer =
        std::find_if(events.begin(), events.end(), [](auto& e) { return e.is_clock() || e.is_cycles(); });
    event_ = timer == events.end() ? 0 : static_cast<u32>(timer - events.begin());
}

void job_account::note(const record& r, u32 event)
{
    if (r.type == PERF_RECORD_SAMPLE) {
        samples_ += event == event_ ? 1 : 0;
    } else if (r.type == PERF_RECORD_FORK) {
        ++new_tasks_;
    } else if (r.type == PERF_RECORD_THROTTLE) {
        was_throttled_ = true;
    } else if (r.type == PERF_RECORD_EXIT && !saw_set_id_exec_) {
        const task_record task = parse_task(r);
        saw_set_id_exec_ = task.is_main_thread() && has_run_set_id_exec(system_, task.pid);
    }
}

/// Nothing once one of them has gone.
std::optional<cpu_usage> job_account::usage_of_running() const
{
    cpu_usage sum;
    for (const i32 pid : running_) {
        const std::optional<task_stat> now = parse_task_stat(system_.task_text(pid, "stat"));
        if (!now)
            return std::nullopt;
        sum.user += now->usage.user;
        sum.kernel += now->usage.kernel;
    }
    return sum;
}

void job_account::look(u64 lost_samples)
{
    const std::optional<cpu_usage> now = running_.empty() ? std::nullopt : usage_of_running();
    if (!now)
        return;
    const bool needs_totals = !source_.events()[event_].is_clock();
    latest_ = {{now->user - at_start_.user, now->kernel - at_start_.kernel},
               samples_ + lost_samples,
               needs_totals ? source_.totals_of(event_) : event_reading()};
}

i64 job_account::sampled_time(const balance& b, i64 expected) const
{
    const encoded_event& e = source_.events()[event_];
    const u64 sampled_events = b.samples * e.described.count;
    if (e.is_clock())
        return static_cast<i64>(sampled_events);
    const auto share = [](auto part, auto whole) {
        return whole > 0 ? std::min(1.0, static_cast<double>(part) / static_cast<double>(whole)) : 1.0;
    };
    const double attached = saw_set_id_exec_ ? share(b.totals.running, b.used.user + b.used.kernel) : 1;
    const double sampled = e.is_cycles() ? share(sampled_events, b.totals.count) : 1;
    return static_cast<i64>(static_cast<double>(expected) * attached * sampled);
}

void job_account::settle(std::optional<cpu_usage> usage, u64 lost_samples, counters& into)
{
    look(lost_samples);
    if (usage)
        latest_ = {*usage, samples_ + lost_samples, source_.totals_of(event_)};
    if (!latest_ || was_throttled_) // throttling has a warning of its own
        return;
    const encoded_event& e = source_.events()[event_];
    cpu_usage& used = latest_->used;
    // A command's usage lacks the children that nobody has waited for, but the event ran in those too.
    const i64 unreaped = static_cast<i64>(latest_->totals.running) - used.user - used.kernel;
    if (usage && unreaped > 0)
        used.user += unreaped;
    const i64 expected = (e.described.user ? used.user : 0) + (e.described.kernel ? used.kernel : 0);
    const i64 missing = expected - sampled_time(*latest_, expected);

    const auto period = static_cast<i64>(e.is_clock() ? e.described.count : default_clock_period);
    const bool has_one_side = e.described.user != e.described.kernel;
    const auto by_chance = static_cast<i64>(has_one_side ? 3 * error_of_split(used) : 0);
    into[counter::job_time] += static_cast<u64>((used.user + used.kernel) / millisecond);
    const i64 tolerated = std::max(expected / 20, 30 * millisecond + 2 * period + by_chance);
    if (e.was_denied_kernel &&
        used.kernel > std::max((used.user + used.kernel) / 10, 30 * millisecond + by_chance))
        into[counter::time_in_kernel] += static_cast<u64>(used.kernel / millisecond);
    if (missing <= tolerated)
        return;

    // A task loses its unfinished period on each CPU that it has run on: half of one on average, and seldom
    // more than two.
    const i64 one_period_each = static_cast<i64>(new_tasks_) * period;
    i64 in_short_tasks = 2 * one_period_each >= missing ? missing : 0;
    if (saw_set_id_exec_)
        in_short_tasks = one_period_each / 2 > tolerated ? std::min(one_period_each / 2, missing / 2) : 0;
    const counter rest =
        saw_set_id_exec_ ? counter::time_in_set_id_programs : counter::time_otherwise_unsampled;
    into[counter::time_in_short_tasks] += static_cast<u64>(in_short_tasks / millisecond);
    into[rest] += static_cast<u64>((missing - in_short_tasks) / millisecond);
}

} // namespace op
