#include "daemon/run/job_account.h"

#include "libutil++/proc/task_stat.h"

#include <array>
#include <cmath>

#include <unistd.h>

namespace op {
namespace {

/// A shortfall below this is never reported. /proc gives CPU time in steps of 10 ms.
constexpr i64 least_shortfall = 30 * millisecond;

/// For a process of which an EXIT record has come. At the exec of a set-ID program the kernel takes a task's
/// events away, and writes that record as if it had ended. But the process lives on, and its files under
/// /proc become root's.
bool has_run_set_id_exec(const system_view& system, i32 pid)
{
    struct stat status {};
    if (stat(system.task_path(pid, "stat").c_str(), &status) != 0)
        return false;
    if (status.st_uid == geteuid())
        return false;
    const std::optional<task_stat> now = parse_task_stat(system.task_text(pid, "stat"));
    return now && !now->is_exiting;
}

/// The kernel knows the sum of user and kernel time exactly, but splits it by which of the two its timer
/// ticks happened to meet. This is three standard deviations of that split, which is a binomial sample.
i64 uncertainty_of_split(const cpu_usage& used)
{
    constexpr double longest_tick = 10 * millisecond; // at HZ=100
    const auto user = static_cast<double>(used.user);
    const double kernel = static_cast<double>(used.kernel) + longest_tick; // even if no tick met it
    const double standard_deviation = std::sqrt(longest_tick * user * kernel / (user + kernel));
    return static_cast<i64>(3 * standard_deviation);
}

/// The first clock or cycles event; without one, the first event.
u32 choose_time_event(const std::vector<encoded_event>& events)
{
    for (u32 index = 0; index < events.size(); ++index)
        if (events[index].is_clock() || (events[index].is_cycles() && !events[index].has_frequency()))
            return index;
    return 0;
}

/// From 0 to 1; 1 if there is no whole.
double share_of_whole(double part, double whole)
{
    return whole > 0 ? std::min(1.0, part / whole) : 1.0;
}

u64 whole_milliseconds(i64 time)
{
    return static_cast<u64>(time / millisecond);
}

} // namespace

job_account::job_account(system_view system, const sampler& source, std::vector<i32> attached_pids)
    : system_(std::move(system)), source_(source), attached_pids_(std::move(attached_pids)),
      time_event_(choose_time_event(source.events())),
      used_at_start_(usage_of_attached().value_or(cpu_usage()))
{
}

void job_account::note(const record& r, u32 event)
{
    switch (r.type) {
    case PERF_RECORD_SAMPLE:
        if (event == time_event_)
            ++samples_;
        break;
    case PERF_RECORD_FORK:
        ++new_tasks_;
        break;
    case PERF_RECORD_THROTTLE:
        was_throttled_ = true;
        break;
    case PERF_RECORD_EXIT:
        if (!saw_set_id_exec_) {
            const task_record task = parse_task(r);
            saw_set_id_exec_ = task.is_main_thread() && has_run_set_id_exec(system_, task.pid);
        }
        break;
    default:
        break;
    }
}

job_account::machine_time job_account::read_machine_time() const
{
    enum column { user, nice, system, idle, iowait, irq, softirq, steal, columns };
    const std::string first_line = read_at(open_regular(system_.path("/proc/stat")).get(), 0, 256);
    std::string_view rest = first_line;
    take_word(rest); // "cpu"
    std::array<u64, columns> ticks{};
    for (u64& value : ticks)
        value = parse_number(take_word(rest)).value_or(0);
    return {ticks[user] + ticks[nice] + ticks[system] + ticks[irq] + ticks[softirq], ticks[steal]};
}

/// An event's running time includes steal, and CPU time does not. The job is taken to have had the same share
/// of steal as the whole machine.
i64 job_account::without_steal(u64 running_time) const
{
    const machine_time now = read_machine_time();
    const auto busy = static_cast<double>(now.busy - machine_at_start_.busy);
    const auto stolen = static_cast<double>(now.stolen - machine_at_start_.stolen);
    return static_cast<i64>(static_cast<double>(running_time) * share_of_whole(busy, busy + stolen));
}

/// Nothing once one of them has gone.
std::optional<cpu_usage> job_account::usage_of_attached() const
{
    cpu_usage sum;
    for (const i32 pid : attached_pids_) {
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
    if (attached_pids_.empty())
        return;
    const std::optional<cpu_usage> now = usage_of_attached();
    if (!now)
        return;
    balance state{.used = {now->user - used_at_start_.user, now->kernel - used_at_start_.kernel},
                  .samples = samples_ + lost_samples};
    if (!time_event().is_clock()) // a clock's samples tell their time without system calls
        state.totals = source_.totals_of(time_event_);
    latest_ = state;
}

/// How much of the `expected` CPU time the samples stand for.
i64 job_account::sampled_time(const balance& state, i64 expected) const
{
    const u64 sampled_count = state.samples * time_event().described.count;
    if (time_event().is_clock())
        return static_cast<i64>(sampled_count);

    // Other events do not count time, so go by shares: of the time in which the event was attached, and of
    // the counted cycles that ended in a sample.
    double attached_share = 1;
    if (saw_set_id_exec_)
        attached_share = share_of_whole(static_cast<double>(state.totals.running),
                                        static_cast<double>(state.used.user + state.used.kernel));
    double sampled_share = 1;
    if (time_event().is_cycles() && !time_event().has_frequency())
        sampled_share =
            share_of_whole(static_cast<double>(sampled_count), static_cast<double>(state.totals.count));
    return static_cast<i64>(static_cast<double>(expected) * attached_share * sampled_share);
}

/// For an event other than a clock, a guess.
i64 job_account::period_in_nanoseconds() const
{
    return static_cast<i64>(time_event().is_clock() ? time_event().described.count : default_clock_period);
}

/// How much of the `missing` time short-lived tasks explain. A task loses its unfinished period on each CPU
/// that it has run on: half of one period on average, and seldom more than two.
i64 job_account::part_in_short_tasks(i64 missing, i64 tolerated) const
{
    const i64 one_period_each = static_cast<i64>(new_tasks_) * period_in_nanoseconds();
    const i64 usual_loss = one_period_each / 2;
    const i64 greatest_loss = 2 * one_period_each;
    if (!saw_set_id_exec_)
        return missing <= greatest_loss ? missing : 0;
    // A set-ID program is known to be a cause, so it keeps at least half of the blame.
    return usual_loss > tolerated ? std::min(usual_loss, missing / 2) : 0;
}

void job_account::settle(std::optional<cpu_usage> command_usage, u64 lost_samples, counters& into)
{
    look(lost_samples);
    if (command_usage) {
        latest_ = {*command_usage, samples_ + lost_samples, source_.totals_of(time_event_)};
        // A command's usage lacks the children that nobody has waited for, but the event ran in those too.
        const i64 in_unreaped_children =
            without_steal(latest_->totals.running) - command_usage->user - command_usage->kernel;
        latest_->used.user += std::max<i64>(in_unreaped_children, 0);
    }
    if (!latest_ || was_throttled_) // throttling has a warning of its own
        return;

    const cpu_usage& used = latest_->used;
    const i64 total = used.user + used.kernel;
    into[counter::job_time] += whole_milliseconds(total);

    const event& described = time_event().described;
    const bool depends_on_split = described.user != described.kernel;
    const i64 uncertainty = depends_on_split ? uncertainty_of_split(used) : 0;
    const bool kernel_time_matters = used.kernel > std::max(total / 10, least_shortfall + uncertainty);
    if (time_event().was_denied_kernel && kernel_time_matters)
        into[counter::time_in_kernel] += whole_milliseconds(used.kernel);

    const i64 expected = (described.user ? used.user : 0) + (described.kernel ? used.kernel : 0);
    const i64 missing = expected - sampled_time(*latest_, expected);
    const i64 five_percent = expected / 20;
    const i64 tolerated = std::max(five_percent, least_shortfall + 2 * period_in_nanoseconds() + uncertainty);
    if (missing <= tolerated)
        return;

    const i64 in_short_tasks = part_in_short_tasks(missing, tolerated);
    const counter cause_of_rest =
        saw_set_id_exec_ ? counter::time_in_set_id_programs : counter::time_otherwise_unsampled;
    into[counter::time_in_short_tasks] += whole_milliseconds(in_short_tasks);
    into[cause_of_rest] += whole_milliseconds(missing - in_short_tasks);
}

} // namespace op
