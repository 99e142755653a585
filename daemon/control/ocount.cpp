#include "daemon/control/ocount.h"

#include "daemon/control/call_counter.h"
#include "daemon/control/count_table.h"
#include "daemon/control/run_target.h"
#include "daemon/source/counter_set.h"
#include "daemon/source/pmu_trial.h"

#include <poll.h>

namespace op {
namespace {

strings events_to_count(const count_request& request, const pmu_map& pmus)
{
    if (!request.events.empty() || !request.probes.empty())
        return request.events;
    if (try_pmu(pmus, request.cpus).works())
        return {"cycles"};
    warn("no usable PMU: counting cpu-clock, in nanoseconds");
    return {"cpu-clock"};
}

/// All that counts during one run of ocount.
class count_sources {
public:
    /// `pids` are the request's processes, or that of its command.
    count_sources(const count_request& request, const std::vector<i32>& pids, const pmu_map& pmus)
        : counters_({.events = events_to_count(request, pmus),
                     .pids = pids,
                     .threads = request.threads,
                     .cpus = request.cpus,
                     .starts_at_exec = !request.command.empty(),
                     .separate = request.separates_units()},
                    pmus)
    {
        for (const std::string& text : counters_.warnings())
            warn(text);
        const bool counts_only_calls = request.events.empty() && !request.probes.empty();
        if (!request.command.empty() && !counts_only_calls) {
            constexpr const char* user_only_clock = "task-clock:0:0:1"; // which a plain user may open too
            counted_time_.emplace(
                counter_set::plan{.events = {user_only_clock}, .pids = pids, .starts_at_exec = true}, pmus);
        }
        if (!request.probes.empty())
            calls_.emplace(request, pids);
    }

    /// Returns when the descriptor is readable, after about `longest`, or sooner.
    void wait(int descriptor, i64 longest)
    {
        if (calls_)
            return calls_->step({&descriptor, 1});
        pollfd interest{descriptor, POLLIN, 0};
        poll(&interest, 1, static_cast<int>(longest / millisecond + 1));
    }

    bool tasks_ended() const { return counters_.tasks_ended(); }

    /// The counts since the last call.
    std::vector<count_row> take()
    {
        std::vector<count_row> rows = counters_.take();
        if (calls_) {
            const std::vector<count_row> call_rows = calls_->take();
            rows.insert(rows.end(), call_rows.begin(), call_rows.end());
        }
        return rows;
    }

    /// The kernel takes a task's perf events away at the exec of a set-ID program, also for root. The time
    /// that a task needs to exit is not counted either, so only a large part of the user time proves that.
    void warn_of_uncounted_time(const cpu_usage& used_by_command)
    {
        if (!counted_time_)
            return;
        const i64 missing = used_by_command.user - static_cast<i64>(counted_time_->take().at(0).count);
        const i64 tolerated = used_by_command.user / 4 + 30 * millisecond;
        if (missing <= tolerated)
            return;
        warn(strf(
            "at least {} ms of the job's {} ms of CPU time were not counted: the kernel stops counting a "
            "set-user-ID or set-group-ID program, and all that it starts; only ocount -s, as root, takes "
            "them in",
            missing / millisecond, (used_by_command.user + used_by_command.kernel) / millisecond));
    }

private:
    counter_set counters_;
    std::optional<counter_set> counted_time_; ///< for how long a command has had its perf events
    std::optional<call_counter> calls_;
};

enum class count_ending : u8 { target_is_over, round_is_over };

count_ending count_one_round(const count_request& request, count_sources& sources, run_target& target,
                             i64 round_start)
{
    constexpr i64 longest_wait = 99 * millisecond; // run_target::is_over() is due ten times a second
    const i64 round_end = request.interval != 0 ? round_start + request.interval : INT64_MAX;
    while (true) {
        sources.wait(target.fd(), std::clamp<i64>(round_end - monotonic_now(), 0, longest_wait));
        if (target.is_over())
            return count_ending::target_is_over;
        if (request.command.empty() && sources.tasks_ended())
            return count_ending::target_is_over;
        if (monotonic_now() >= round_end)
            return count_ending::round_is_over;
    }
}

/// Counts and prints until the target is over, or the last round is. All perf events are closed on return.
count_ending count_and_print(const count_request& request, run_target& target)
{
    const bool has_command = !request.command.empty();
    const std::vector<i32> pids = has_command ? std::vector<i32>{target.pid()} : request.pids;
    count_sources sources(request, pids, pmu_map(system_view()));
    output out(request.output_file);
    out.flush(); // if the file cannot be written, the command is not run in vain
    target.release();
    if (!has_command && request.rounds == 0)
        warn("counting; press Ctrl-C to stop");

    i64 round_start = monotonic_now();
    for (u64 round = 0; request.rounds == 0 || round < request.rounds; ++round) {
        const count_ending ending = count_one_round(request, sources, target, round_start);
        const i64 now = monotonic_now();
        print_counts(request, sources.take(), now - round_start, out);
        round_start = now;
        if (ending == count_ending::target_is_over) {
            if (const std::optional<cpu_usage> used = target.usage())
                sources.warn_of_uncounted_time(*used);
            return ending;
        }
    }
    return count_ending::round_is_over;
}

} // namespace

int run_ocount(const count_request& request)
{
    run_target target(request.command, request.pids.empty() ? request.threads : request.pids);
    raise_descriptor_limit(); // after the fork, so that the command keeps its limit
    if (count_and_print(request, target) == count_ending::target_is_over)
        return target.wait(); // a command that still runs is no longer slowed by uprobes
    if (!request.command.empty())
        warn(strf("counting has ended; {} (pid {}) goes on", request.command.front(), target.pid()));
    return 0;
}

} // namespace op
