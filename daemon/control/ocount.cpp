#include "daemon/control/ocount.h"

#include "daemon/control/run_target.h"
#include "daemon/run/collector.h"
#include "daemon/source/counter_set.h"
#include "daemon/source/pmu_trial.h"
#include "libutil++/os/output.h"

#include <poll.h>

namespace op {
namespace {

std::string target_text(const count_request& r)
{
    strings numbers;
    for (const auto* list : {&r.pids, &r.threads, &r.cpus})
        for (const i32 number : *list)
            numbers.push_back(std::to_string(number));
    if (!r.command.empty())
        return r.command[0];
    return numbers.empty() ? "the whole system"
                           : strf("{} {}",
                                  !r.cpus.empty()  ? "CPU"
                                  : r.pids.empty() ? "thread"
                                                   : "process",
                                  join(numbers, ","));
}

void print_counts(output& out, const count_request& r, const std::vector<count_row>& rows, i64 duration)
{
    const bool separate = r.separate_cpu || r.separate_thread;
    if (r.brief) {
        if (r.interval != 0)
            out.print("timestamp,{}\n", wall_now() / second);
        for (const count_row& row : rows)
            out.print("{}{},{},{:.2f}\n", separate ? strf("{},", row.unit) : "", printable(row.name),
                      row.count, row.percent_counted);
        return out.flush();
    }
    size_t width = 24;
    bool scaled = false;
    for (const count_row& row : rows) {
        width = std::max(width, row.name.size() + 4);
        scaled = scaled || row.is_scaled;
    }
    const auto unit_column = [&](const std::string& text) { return separate ? strf("{:<12}", text) : ""; };
    out.print("\nEvents were actively counted for {:.1f} seconds.\nEvent counts ({}) for {}:\n",
              static_cast<double>(duration) / second, scaled ? "scaled" : "actual",
              printable(target_text(r)));
    out.print("\t{:<{}}{}{:<25}% time counted\n", "Event", width,
              unit_column(r.separate_cpu ? "CPU" : "Task ID"), "Count");
    for (const count_row& row : rows)
        out.print("\t{:<{}}{}{:<25}{:.2f}\n", printable(row.name), width,
                  unit_column(std::to_string(row.unit)), row.count, row.percent_counted);
    out.flush();
}

/// Calls are counted as samples, since a probe cannot be inherited, and a count for the whole CPU would take
/// in strangers.
void add_calls(const sample_set& calls, const std::vector<event>& probes, const count_request& r,
               std::vector<count_row>& rows)
{
    std::map<std::pair<u32, i32>, u64> counts;
    for (const image_samples& one : calls.images) {
        for (const auto& entry : one.counts.entries()) {
            const context& c = calls.contexts[entry.context];
            const i32 tid = c.labels.number(label_key::tid);
            if (r.threads.empty() || std::binary_search(r.threads.begin(), r.threads.end(), tid))
                counts[{c.event, r.separate_cpu      ? c.labels.number(label_key::cpu)
                                 : r.separate_thread ? tid
                                                     : -1}] += entry.amount.count;
        }
    }
    for (u32 event = 0; event < probes.size(); ++event)
        if (const auto next = counts.lower_bound({event, -1});
            next == counts.end() || next->first.first != event)
            counts[{event, -1}] = 0;
    for (const auto& [key, count] : counts)
        rows.push_back({probes[key.first].name, key.second, count});
    if (const u64 lost = calls.trouble[counter::lost_samples] + calls.trouble[counter::throttles])
        warn(strf("{} calls came too fast to be told apart, and are missing; probe a function that is called "
                  "less often",
                  lost));
}

/// The kernel takes a task's counters away at a set-ID exec, also for root. Exiting is not counted either, so
/// only a large part of the user time proves that.
void warn_of_uncounted_time(const cpu_usage& used, counter_set& attached_time)
{
    const i64 missing = used.user - static_cast<i64>(attached_time.take().at(0).count);
    if (missing > used.user / 4 + 30 * millisecond)
        warn(strf(
            "at least {} ms of the job's {} ms of CPU time were not counted: the kernel stops counting a "
            "set-user-ID or set-group-ID program, and all that it starts; only ocount -s, as root, takes "
            "them in",
            missing / millisecond, (used.user + used.kernel) / millisecond));
}

} // namespace

int run_ocount(const count_request& r)
{
    const system_view system;
    run_target target(r.command, r.pids.empty() ? r.threads : r.pids);
    raise_descriptor_limit();
    const std::vector<i32> pids = r.command.empty() ? r.pids : std::vector<i32>{target.pid()};
    strings specs = r.events;
    if (specs.empty() && r.probes.empty()) {
        const bool has_pmu = try_pmu(system, r.cpus).works();
        if (!has_pmu)
            warn("no usable PMU: counting cpu-clock, in nanoseconds");
        specs.emplace_back(has_pmu ? "cycles" : "cpu-clock");
    }
    counter_set counters(
        {specs, pids, r.threads, r.cpus, !r.command.empty(), r.separate_cpu || r.separate_thread}, system);
    for (const std::string& text : counters.warnings())
        warn(text);
    std::optional<counter_set> attached_time;
    if (!r.command.empty() && !specs.empty())
        attached_time.emplace(
            counter_set::plan{.events = {"task-clock:0:0:1"}, .pids = pids, .starts_at_exec = true}, system);
    std::optional<collector> calls;
    if (!r.probes.empty()) {
        collection_request request{{}, r.probes, !r.command.empty()};
        request.chosen.pids = pids;
        request.chosen.cpus = r.cpus;
        request.chosen.separate_cpu = r.separate_cpu;
        request.chosen.separate_thread = r.separate_thread || !r.threads.empty();
        calls.emplace(request).source().enable(true);
    }
    output out(r.output_file);
    out.flush();
    target.release();
    if (r.command.empty() && r.rounds == 0)
        warn("counting; press Ctrl-C to stop");

    const int others[] = {target.fd()};
    i64 start = monotonic_now();
    for (u64 round = 0; r.rounds == 0 || round < r.rounds;) {
        pollfd signal{target.fd(), POLLIN, 0};
        const i64 left = r.interval != 0 ? std::max<i64>(0, start + r.interval - monotonic_now()) : second;
        if (calls)
            calls->step(others);
        else
            poll(&signal, 1, static_cast<int>(std::min<i64>(left / millisecond + 1, 100)));
        const bool over = target.is_over() || (r.command.empty() && counters.tasks_ended());
        const i64 now = monotonic_now();
        if (!over && (r.interval == 0 || now - start < r.interval))
            continue;
        std::vector<count_row> rows = counters.take();
        if (calls)
            add_calls(calls->take().samples, calls->info().events, r, rows);
        print_counts(out, r, rows, now - std::exchange(start, now));
        if (const auto used = over && attached_time ? target.usage() : std::nullopt)
            warn_of_uncounted_time(*used, *attached_time);
        if (over) {
            calls.reset(); // a probe slows the command
            return target.wait();
        }
        ++round;
    }
    if (!r.command.empty())
        warn(strf("counting has ended; {} (pid {}) goes on", r.command[0], target.pid()));
    return 0;
}

} // namespace op
