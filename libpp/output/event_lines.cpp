#include "libpp/output/event_lines.h"

#include "libpp/profile/gaps.h"
#include "libpp/select/wall.h"

namespace op {
namespace {

std::string event_line(const event& counted)
{
    return strf("Counted {} events ({}) with a unit mask of {:#04x} ({}) count {}", counted.name,
                counted.description, counted.unit_mask,
                counted.mask_name.empty() ? "No unit mask" : counted.mask_name, counted.count);
}

/// For an event that has no period, since every occurrence is recorded with its size.
std::string measured_event_line(const event& counted)
{
    if (is_wait(counted))
        return strf(
            "Measured {}: the time that threads waited, under the innermost function outside the kernel "
            "and the C and C++ libraries",
            counted.name);
    if (counted.name == irq_time_event_name)
        return strf("Measured {}: the time in each interrupt handler and softirq", counted.name);
    const char* amount = counted.unit == value_unit::nanoseconds ? "time" : "amount";
    if (counted.unit == value_unit::bytes)
        amount = "bytes";
    return strf("Measured {} ({}): each hit adds its own {}", counted.name, counted.description, amount);
}

std::string weighting_line(const report_event& counted)
{
    const char* cause = "its samples stand for unequal amounts";
    if (counted.periods.size() > 1)
        cause = "it was sampled at several periods";
    else if (counted.summary.count != 0)
        cause = "it was sampled at a frequency";
    return strf("Percentages of {} are weighted by period, since {}", counted.summary.name, cause);
}

} // namespace

void add_event_lines(const profile& sampled, strings& lines)
{
    std::map<u32, bool> shows_value; // by loaded event
    for (const report_event& counted : sampled.events)
        for (const u32 number : counted.periods)
            shows_value[number] = counted.shows_value;
    for (const auto& [number, is_shown_by_value] : shows_value) {
        const event& recorded = sampled.data.samples.events[number];
        const bool is_measured = is_shown_by_value && recorded.weighted && recorded.count == 0;
        lines.push_back(is_measured ? measured_event_line(recorded) : event_line(recorded));
    }
}

void add_waiting_lines(const profile& sampled, strings& lines)
{
    const waiting_time& waits = sampled.waits;
    u64 wall_time = 0;
    for (size_t klass = 0; klass < sampled.classes.size(); ++klass)
        if (sampled.report_event_of(klass).is_wall)
            wall_time += sampled.totals[klass].value;
    if (wall_time != 0)
        lines.push_back(
            strf("Wall time, summed over threads: {} running (cpu-clock) and {} waiting (off-cpu)",
                 time_text(wall_time - waits.total), time_text(waits.total)));
    else if (waits.total != 0)
        lines.push_back(strf("Waiting time, summed over threads: {}", time_text(waits.total)));

    constexpr double least_percent_shown = 0.05;
    if (const double percent = all_stackless_waits(sampled).percent; percent >= least_percent_shown)
        lines.push_back(strf("No stack: {:.1f}% of the waiting time; --explain tells why", percent));
    if (waits.of_idle_threads != 0)
        lines.push_back(
            strf("Idle threads: {} of sleep, outside the rows and percentages without --include-idle",
                 time_text(waits.of_idle_threads)));
}

void add_weighting_lines(const profile& sampled, strings& lines)
{
    for (const report_event& counted : sampled.events)
        if (counted.summary.weighted && !counted.shows_value)
            lines.push_back(weighting_line(counted));
}

} // namespace op
