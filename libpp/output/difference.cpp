#include "libpp/output/difference.h"

#include "libpp/output/row_order.h"
#include "libpp/output/row_pairing.h"
#include "libpp/output/significance.h"
#include "libpp/profile/events.h"
#include "libpp/select/wall.h"
#include "libutil++/base/error.h"

namespace op {
namespace {

/// The name of each class's event, or with `each_event_once` of each event.
strings folded_event_names(const profile& sampled, bool each_event_once)
{
    strings names;
    u32 previous_event = no_index;
    for (const sample_class& one : sampled.classes) {
        if (!each_event_once || one.event != previous_event)
            names.push_back(folded_event_name(sampled.event_of(one).name));
        previous_event = one.event;
    }
    return names;
}

/// Measured time is exact, however few the waits that make it up. So it is taken to be no noisier than if a
/// clock had sampled it: the one that it is added to, or else the default one.
double clock_period_for(const profile& side, const report_event& counted)
{
    u64 period = 0;
    for (const u32 number : counted.periods)
        period = std::max(period, side.data.samples.events[number].count);
    return static_cast<double>(period != 0 ? period : default_clock_period);
}

proportion proportion_of(const tally& part, const profile& side, size_t klass)
{
    const tally& whole = side.totals[klass];
    if (!weighs_unequally(side.event_of(side.classes[klass])) || whole.value == 0)
        return {static_cast<double>(part.count), static_cast<double>(whole.count)};
    const double sample_value = noisy_sample_value(part, side, klass);
    return {static_cast<double>(part.value) / sample_value, static_cast<double>(whole.value) / sample_value};
}

void judge_significance(difference_row& row, const profile& before, const profile& after, size_t tests)
{
    for (size_t klass = 0; klass < after.classes.size(); ++klass) {
        const tally& was = row.old_counts[klass];
        const tally& is = row.new_counts[klass];
        if (!differs_significantly(proportion_of(was, before, klass), proportion_of(is, after, klass), tests))
            continue;
        const double rise = percent_of(is, after.totals[klass]) - percent_of(was, before.totals[klass]);
        row.significant = true;
        row.points = std::max(row.points, rise);
    }
}

} // namespace

std::string verdict_on(const cost_change& change, const event& counted)
{
    const bool is_time = counted.unit == value_unit::nanoseconds;
    if (change.rose())
        return is_time ? "slower" : "more";
    if (change.fell())
        return is_time ? "faster" : "less";
    return "noise";
}

void check_comparable(const profile& before, const profile& after)
{
    if (folded_event_names(before, false) == folded_event_names(after, false))
        return;
    const strings old_events = folded_event_names(before, true);
    const strings new_events = folded_event_names(after, true);
    if (old_events == new_events)
        fail("the two profiles are split into different CPUs, threads or cgroups; add "
             "--merge=cpu,tgid,cgroup");
    if (before.events[0].is_wall != after.events[0].is_wall)
        fail("only one of the two profiles has waiting time; record both with --wall, or compare their "
             "running time with event:{}",
             wall_clock_name);
    const bool share_an_event = std::ranges::find_first_of(old_events, new_events) != old_events.end();
    if (!share_an_event)
        fail("the two profiles have no event in common ({} against {}); record both with the same event",
             join(old_events, ", "), join(new_events, ", "));
    const bool baseline_has_more = old_events.size() > new_events.size();
    fail("the two profiles differ in their events; choose one with {} inside the {} braces",
         terms_for_one_event(baseline_has_more ? before : after), baseline_has_more ? "first" : "second");
}

size_t count_testable_rows(const std::vector<difference_row>& rows, const profile& after)
{
    constexpr u64 fewest_samples = 5;
    size_t testable = 0;
    for (const difference_row& row : rows) {
        const u64 samples = sum_of(row.old_counts).count + sum_of(row.new_counts).count;
        const u64 time = total_time(after, row.old_counts) + total_time(after, row.new_counts);
        if (samples >= fewest_samples || time >= fewest_samples * default_clock_period)
            ++testable;
    }
    return testable;
}

/// Samples of unequal values tell less than their number suggests. They count as so many equal ones as would
/// be as noisy (Kish's effective sample size), and as fewer still for a row whose own samples are heavier
/// than that.
double noisy_sample_value(const tally& part, const profile& side, size_t klass)
{
    double sample_value =
        side.squared_values[klass] / static_cast<double>(std::max<u64>(side.totals[klass].value, 1));
    if (part.count != 0)
        sample_value =
            std::max(sample_value, static_cast<double>(part.value) / static_cast<double>(part.count));
    if (const report_event& counted = side.report_event_of(klass); counted.shows_time())
        sample_value = std::min(sample_value, clock_period_for(side, counted));
    return sample_value;
}

void apply_threshold(comparison& compared, const profile& after, double threshold)
{
    std::erase_if(compared.rows, [&](const difference_row& row) {
        return !passes_threshold(row.old_counts, compared.baseline.totals, threshold) &&
               !passes_threshold(row.new_counts, after.totals, threshold);
    });
}

comparison compare_profiles(const profile& before, const profile& after, const layout& how, demangling mode)
{
    check_comparable(before, after);
    paired_rows paired = pair_rows(before, after, how, row_keys(before, after, how, {.demangle = mode}));
    std::vector<difference_row> rows = how.symbols ? std::move(paired.symbols) : paired.groups;
    std::ranges::stable_sort(rows, {}, &difference_row::heading);
    const size_t tests = std::max<size_t>(count_testable_rows(rows, after) * after.classes.size(), 1);
    comparison compared{before, std::move(paired.groups), std::move(rows), std::move(paired.summed_rows)};
    apply_threshold(compared, after, how.threshold);
    for (difference_row& row : compared.rows)
        judge_significance(row, before, after, tests);
    return compared;
}

} // namespace op
