#include "daemon/source/counter_set.h"

#include "daemon/events/encoding.h"
#include "daemon/source/refusal.h"
#include "daemon/system/threads.h"
#include "libutil++/base/error.h"
#include "libutil++/proc/maps.h"

namespace op {
namespace {

/// The estimate for the whole time, from a count for the time in which the event had a counter.
u64 scaled_count(const event_reading& reading)
{
    const double factor =
        static_cast<double>(reading.enabled) / static_cast<double>(std::max<u64>(reading.running, 1));
    return static_cast<u64>(static_cast<double>(reading.count) * factor);
}

} // namespace

counter_set::counter_set(plan wanted, pmu_map pmus) : plan_(std::move(wanted)), pmus_(std::move(pmus))
{
    const bool names_processes = !plan_.pids.empty();
    for (const i32 id : names_processes ? plan_.pids : plan_.threads)
        if (!path_exists(system().task_path(id, "")))
            fail("there is no process or thread {}; check the id", id);
    tasks_ = names_processes ? list_threads(plan_.pids, system()) : plan_.threads;

    const cpu_list online = online_cpus(system());
    for (const i32 cpu : plan_.cpus)
        if (!has_cpu(online, cpu))
            fail("CPU {} is offline or absent; choose among {}", cpu, name_cpus(online));
    cpus_ = plan_.cpus.empty() ? online : plan_.cpus;

    if (plan_.events.size() > most_events)
        fail_usage("{} events are too many; give at most {}", plan_.events.size(), most_events);
    for (const std::string& spec : plan_.events)
        open_event(spec);
}

/// Throws on a refusal, unless it only means that the CPU lacks the event or that the task has ended.
open_result counter_set::open_counter(event_opening& opening, const event_code& code,
                                      const event_target& target)
{
    encoded_event& counted = opening.counted;
    perf_event_attr attr = counted.attr(code);
    attr.read_format = read_format_times;
    attr.inherit = !plan_.pids.empty();
    attr.disabled = plan_.starts_at_exec;
    attr.enable_on_exec = plan_.starts_at_exec;

    open_result opened =
        negotiate(system().perf(), attr, target, {.kernel_code = counted.kernel_is_optional});
    if (opened.was_denied_kernel) {
        counted.described.kernel = false;
        if (opened && !counted.is_clock()) // a clock counts all of a task's time in any case
            warnings_.push_back(strf("{} is not counted in the kernel; that needs root, or "
                                     "kernel.perf_event_paranoid at 1 or less",
                                     counted.described.name));
    }
    if (!opened) {
        opening.last_refusal = explain_refusal(opened.refusal, attr, target, system());
        const bool cpu_lacks_event = opened.refusal == ENOENT || opened.refusal == ENODEV;
        if (!cpu_lacks_event && opened.refusal != ESRCH)
            fail("cannot count {}: {}", counted.described.name, opening.last_refusal);
    }
    return opened;
}

std::vector<unique_fd> counter_set::open_for_task(event_opening& opening, i32 task)
{
    std::vector<unique_fd> descriptors;
    for (const pmu_map::placement& place : pmus_.counters_for_task(opening.counted)) {
        open_result opened = open_counter(opening, place.code, {task, place.cpu});
        if (opened) {
            descriptors.push_back(std::move(opened.event));
            continue;
        }
        if (opened.refusal == ESRCH) // the task has ended
            return {};
        for (const i32 cpu : cpus_) {
            const bool was_meant_for_cpu = place.cpu == event_target::every_cpu
                                               ? pmus_.code_on(opening.counted, cpu) == place.code
                                               : cpu == place.cpu;
            if (was_meant_for_cpu)
                opening.lacking_cpus.insert(cpu);
        }
    }
    return descriptors;
}

std::vector<unique_fd> counter_set::open_for_cpu(event_opening& opening, i32 cpu)
{
    const std::optional<event_code> code = pmus_.code_on(opening.counted, cpu);
    if (!code)
        return {};
    std::vector<unique_fd> descriptors;
    if (open_result opened = open_counter(opening, *code, {event_target::every_task, cpu}))
        descriptors.push_back(std::move(opened.event));
    else
        opening.lacking_cpus.insert(cpu);
    return descriptors;
}

void counter_set::open_event(const std::string& spec)
{
    event_opening opening{encode_event(parse_event(spec, /*with_count=*/false), pmus_)};
    const encoded_event& counted = opening.counted;
    if (counts_tasks() && pmus_.is_uncore(counted))
        fail(
            "cannot count {}: its PMU serves the whole machine, and knows nothing of tasks; count it with -s",
            counted.described.name);
    for (const i32 cpu : pmus_.cpus_without(counted, cpus_))
        opening.lacking_cpus.insert(cpu);
    opening.last_refusal = pmus_.explain_gap(counted);

    bool has_row = false;
    for (const i32 unit : counts_tasks() ? tasks_ : cpus_) {
        std::vector<unique_fd> descriptors =
            counts_tasks() ? open_for_task(opening, unit) : open_for_cpu(opening, unit);
        if (descriptors.empty())
            continue;
        if (plan_.separate || !has_row)
            empty_rows_.push_back({spec, plan_.separate ? unit : count_row::all_units});
        has_row = true;
        counters_.push_back({.row = empty_rows_.size() - 1,
                             .may_be_scaled = !counts_tasks() || opening.lacking_cpus.empty(),
                             .descriptors = std::move(descriptors)});
    }
    if (!has_row)
        fail("cannot count {}: {}", counted.described.name, opening.last_refusal);

    const cpu_list lacking(opening.lacking_cpus.begin(), opening.lacking_cpus.end());
    if (!lacking.empty())
        warnings_.push_back(strf("{} is not counted on {}: {}", counted.described.name, name_cpus(lacking),
                                 pmus_.explain_gap(counted)));
}

/// By how much the totals have grown since the last call.
event_reading counter_set::take_increase(unit_counter& source) const
{
    event_reading now;
    for (const unique_fd& descriptor : source.descriptors) {
        const event_reading part = system().perf().read(descriptor.get());
        now.count += part.count;
        now.running += part.running;
        now.enabled = std::max(now.enabled, part.enabled); // each is enabled on whichever core the task runs
    }
    const event_reading before = source.last_reading;
    if (now.enabled < before.enabled) // it could not be read
        return {};
    source.last_reading = now;

    event_reading increase{now.count - before.count, now.enabled - before.enabled,
                           now.running - before.running};
    // The task runs on between the readings of its events, so a tiny shortfall does not mean multiplexing.
    const u64 tolerance = increase.enabled / 1000;
    if (source.descriptors.size() > 1 && increase.running + tolerance >= increase.enabled)
        increase.running = increase.enabled;
    return increase;
}

std::vector<count_row> counter_set::take()
{
    std::vector<count_row> rows = empty_rows_;
    std::vector<event_reading> sums(rows.size());
    for (unit_counter& source : counters_) {
        event_reading increase = take_increase(source);
        if (source.may_be_scaled && increase.running < increase.enabled) {
            rows[source.row].is_scaled = true;
            increase.count = scaled_count(increase);
        }
        sums[source.row] += increase;
    }
    for (size_t index = 0; index < rows.size(); ++index) {
        const event_reading& sum = sums[index];
        rows[index].count = sum.count;
        if (sum.enabled != 0)
            rows[index].percent_counted =
                100 * static_cast<double>(sum.running) / static_cast<double>(sum.enabled);
    }
    return rows;
}

bool counter_set::tasks_ended() const
{
    const auto has_ended = [&](i32 task) {
        const std::string status = system().task_text(task, "status");
        return status.empty() || find_field(status, "State").starts_with('Z'); // a zombie
    };
    return counts_tasks() && std::all_of(tasks_.begin(), tasks_.end(), has_ended);
}

} // namespace op
