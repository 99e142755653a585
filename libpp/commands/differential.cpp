#include "libpp/commands/differential.h"

#include "libpp/commands/compared_side.h"
#include "libpp/commands/regressions.h"
#include "libpp/output/cost_comparison.h"
#include "libpp/profile/warnings.h"
#include "libutil++/base/error.h"

namespace op {
namespace {

void prepare_for_comparison(opreport_request& request)
{
    profile_options& options = request.report.options;
    options.is_compared = true;
    options.filter_takes_parts = true;
    options.wall = wall_use::always; // one side may have only run, or only waited
    if (request.compares_cost())
        apply_merge(options, "cpu,tgid,cgroup"); // those differ from run to run
}

/// Under one range of time, each side is still the whole of what was run, and a slower job covers more.
bool select_different_times(const specification& baseline, const specification& other)
{
    return baseline.since != other.since || baseline.until != other.until;
}

comparison costs_of(compared_side& before, compared_side& after, const opreport_request& request)
{
    cost_sides sides{before.read_runs(), after.read_runs()};
    if (request.compares_cost()) {
        before.check_runs_are_alike();
        after.check_runs_are_alike();
    }
    const bool have_times = !before.sum.data.covered.empty() && !after.sum.data.covered.empty();
    if (have_times && (before.source.is_fleet() || after.source.is_fleet()))
        scale_to_device_hour(sides);
    else if (have_times && select_different_times(before.source.spec(), after.source.spec()))
        scale_to_equal_time(sides);
    return compare_costs(sides, request.how, request.report.options.demangle);
}

void mention_inlined_parts(const comparison& compared)
{
    for (const difference_row& row : compared.rows) {
        if (!row.significant || !row.symbol)
            continue;
        if (std::ranges::count(row.owner->functions, row.symbol->function, &function::inlined_into) != 0)
            return warn(strf("{} has changed, and has functions inlined into it; --inline gives each a row",
                             row.symbol_name()));
    }
}

/// A function that only one build inlines moves its cost into its caller. Debug data shows that, but is slow
/// to read, so it is read only if some function has changed.
comparison costs_despite_inlining(compared_side& before, compared_side& after, opreport_request& request)
{
    profile_options& options = request.report.options;
    comparison compared = costs_of(before, after, request);
    const bool can_look_deeper = request.how.symbols && !options.inlines && !options.filters_symbols();
    if (!can_look_deeper || std::ranges::none_of(compared.rows, &difference_row::significant))
        return compared;
    options.inlines = true;
    before.read_sum_again();
    after.read_sum_again();
    comparison with_inlining = costs_of(before, after, request);
    mention_inlined_parts(with_inlining);
    return with_inlining;
}

/// Returns the exit status.
int write_and_judge(const opreport_request& request, const profile& after, comparison& shown,
                    const comparison& judged)
{
    strings regressions;
    if (request.fail_above || request.fail_with)
        regressions = find_regressions(judged, after, request.fail_above.value_or(0));
    apply_threshold(shown, after, request.how.threshold);
    if (request.only_significant)
        std::erase_if(shown.rows, [](const difference_row& row) { return !row.significant; });
    if (shown.by_cost)
        std::ranges::for_each(shown.cost_doubts, warn);
    const report_origin origin = request.origin();

    output out(request.output_file);
    write_with_warnings(
        request, out,
        [&] {
            request.format().write({after, request.how, origin, &shown}, out);
        },
        [&] { std::ranges::for_each(regressions, warn); });
    return regressions.empty() ? 0 : request.fail_with.value_or(error::failure_status);
}

} // namespace

int write_differential_report(opreport_request request, const specification& baseline_spec,
                              const specification& new_spec)
{
    prepare_for_comparison(request);
    compared_side after(request.report, new_spec);
    request.search.roots = after.source.opener().finder().named_roots();
    compared_side before(request.report, baseline_spec);
    before.read_sum();
    after.read_sum();
    warn_about(before.sum);
    warn_about(after.sum);

    if (request.compares_cost()) {
        comparison costs = costs_despite_inlining(before, after, request);
        return write_and_judge(request, after.sum, costs, costs);
    }
    comparison shares = compare_profiles(before.sum, after.sum, request.how, request.report.options.demangle);
    if (!request.format().needs.costs)
        return write_and_judge(request, after.sum, shares, shares);
    // Without --compare=cost the gate is on shares, whatever is shown.
    if (!request.compare && (request.fail_above || request.fail_with))
        warn("the page shows costs, and the exit status judges shares; add --compare=cost to judge costs");
    comparison costs = costs_of(before, after, request);
    shares.old_scale = costs.old_scale;
    shares.new_scale = costs.new_scale;
    return write_and_judge(request, after.sum, request.compare ? shares : costs, shares);
}

} // namespace op
