#include "libpp/output/cost_notes.h"

#include "libpp/profile/amounts.h"
#include "libpp/select/times.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

std::string side_line(const char* title, const cost_side& side)
{
    const session_contents& data = side.sum.data;
    if (!side.fleet.empty())
        return strf("{} {}, {} to {} ({:.4g} device-hours)", title, side.fleet,
                    format_time(data.covered.start), format_time(data.covered.end),
                    data.device_time() / (3600.0 * second));
    const std::string runs =
        side.runs.size() == 1 ? side.runs[0].session : strf("{} sessions", side.runs.size());
    if (data.covered.empty())
        return strf("{} {}", title, runs);
    i64 time = 0;
    for (const cost_run& run : side.runs)
        time += run.sampled->data.sampled_time();
    return strf("{} {}, {} to {} ({})", title, runs, format_time(data.covered.start),
                format_time(data.covered.end), time_text(static_cast<u64>(time)));
}

} // namespace

strings describe_sides(const cost_sides& sides)
{
    strings lines{side_line("Before:", sides.before), side_line("After: ", sides.after)};
    if (sides.is_per_device)
        lines.emplace_back("Costs are per device and hour");
    else if (sides.equal_time != 0)
        lines.push_back(strf("Costs are for equal time: each side is scaled to {}",
                             time_text(static_cast<u64>(sides.equal_time))));
    else if (sides.before.runs.size() + sides.after.runs.size() > 2)
        lines.emplace_back("Costs are for one run: the mean of each side's sessions");
    return lines;
}

void describe_spread(const cost_sides& sides, u32 event_number, const spread_of_runs& spread, strings& lines)
{
    const std::string event_name = printable(sides.after.sum.events[event_number].summary.name);
    const cost_series kept = without_run(spread.totals, spread.outlier);
    const std::optional<double> measured = measured_spread(kept);
    if (measured)
        lines.push_back(strf("Noise in {}: runs spread by {:.1f}%, as measured over {} {}", event_name,
                             100 * *measured, kept.before.size() + kept.after.size(),
                             sides.is_per_device ? "groups of devices" : "sessions"));
    else
        lines.push_back(strf("Noise in {}: runs are assumed to spread by {:.1f}%; give several {} on a "
                             "side to measure that",
                             event_name, 100 * spread.assumed, sides.is_per_device ? "devices" : "sessions"));
    if (!spread.outlier)
        return;
    const auto [is_after, number] = *spread.outlier;
    const double own = (is_after ? spread.totals.after : spread.totals.before)[number].cost;
    const double others = mean_cost(is_after ? kept.after : kept.before);
    const std::string excess = others == 0 ? "far" : strf("{:.0f}%", 100 * (own / others - 1));
    lines.push_back(
        strf("Outlier in {}: {} cost {} more than its repeats; it is in the means, but not in the "
             "noise or the verdicts",
             event_name, (is_after ? sides.after : sides.before).runs[number].session, excess));
}

} // namespace op
