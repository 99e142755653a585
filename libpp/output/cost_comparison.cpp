#include "libpp/output/cost_comparison.h"

#include "libpp/output/cost_notes.h"
#include "libpp/output/row_pairing.h"
#include "libpp/output/run_meter.h"

#include <cmath>

namespace op {
namespace {

// The run-to-run spread that is assumed, as a standard deviation. doc/performance.md has measured ones.
constexpr double spread_of_time = 0.015;
constexpr double spread_of_exact_counts = 0.005;
/// One function's spread is wider than the total's, in which several average out.
constexpr double spread_factor_of_rows = 2;

/// For all totals together, and again for all rows together.
constexpr double cost_false_alarm_rate = 0.005;
/// Leaving out an outlier makes the other runs look steadier than they are.
constexpr double caution_without_outlier = 5;

/// One row's tallies in each run: first the baseline's runs, then the new ones.
using tallies_by_run = std::vector<tallies>;

std::vector<const profile*> profiles_of_runs(const cost_sides& sides)
{
    std::vector<const profile*> profiles;
    for (const cost_side* side : {&sides.before, &sides.after})
        for (const cost_run& run : side->runs)
            profiles.push_back(run.sampled);
    return profiles;
}

struct rows_by_run {
    tallies_by_run total;
    std::vector<tallies_by_run> groups;
    std::vector<tallies_by_run> symbols;
};

rows_by_run split_by_run(const std::vector<const profile*>& runs, const paired_rows& paired,
                         const row_keys& keys)
{
    const tallies_by_run none(runs.size());
    rows_by_run split{none, std::vector(paired.groups.size(), none),
                      std::vector(paired.symbols.size(), none)};
    for (size_t run = 0; run < runs.size(); ++run) {
        split.total[run] = runs[run]->totals;
        for (const label_group& group : runs[run]->groups)
            if (const auto known = paired.group_numbers.find(group.values);
                known != paired.group_numbers.end())
                split.groups[known->second][run] = group.counts;
        for (const keyed_row& keyed : keys.of(*runs[run]))
            if (const auto known = paired.symbol_numbers.find(keyed.key);
                known != paired.symbol_numbers.end())
                add_to(split.symbols[known->second][run], keyed.row->counts);
    }
    return split;
}

/// Judges the costs in one event.
class event_judge {
public:
    event_judge(const cost_sides& sides, u32 event_number, const tallies_by_run& totals)
        : sides_(sides), event_(event_number),
          is_exact_(is_exact_count(sides.before.sum.events[event_].summary) &&
                    is_exact_count(sides.after.sum.events[event_].summary))
    {
        for (const cost_side* side : {&sides.before, &sides.after})
            for (const cost_run& run : side->runs)
                meters_.emplace_back(run, side->sum.events[event_]);
        const cost_series series = series_of(totals);
        spread.assumed = is_exact_ ? spread_of_exact_counts : spread_of_time;
        spread.outlier = find_outlier(series, spread.assumed);
        spread.totals = series;
    }

    /// For one of so many tests, with the total's assumed spread times `spread_factor`.
    noise_judge judge_for(size_t tests, double spread_factor) const
    {
        const size_t runs = meters_.size() - (spread.outlier ? 1 : 0);
        const double caution = spread.outlier ? caution_without_outlier : 1;
        const auto all_tests =
            static_cast<double>(std::max<size_t>(tests, 1) * sides_.after.sum.events.size());
        return {runs, spread.assumed * spread_factor, cost_false_alarm_rate / caution / all_tests};
    }

    cost_change change_of(const tallies& old_counts, const tallies& new_counts, const tallies_by_run& by_run,
                          const noise_judge& judge) const
    {
        const cost_series series = without_run(series_of(by_run), spread.outlier);
        cost_change change{.before = cost_on(sides_.before, old_counts),
                           .after = cost_on(sides_.after, new_counts),
                           .noise = judge.noise_of(series)};
        change.judged_difference =
            spread.outlier ? mean_cost(series.after) - mean_cost(series.before) : change.difference();
        return change;
    }

    spread_of_runs spread;

private:
    double cost_on(const cost_side& side, const tallies& counts) const
    {
        return side.scale() * static_cast<double>(amount_of_event(side.sum, counts, event_).value);
    }

    cost_series series_of(const tallies_by_run& by_run) const
    {
        cost_series series;
        for (size_t run = 0; run < meters_.size(); ++run) {
            const bool is_baseline = run < sides_.before.runs.size();
            (is_baseline ? series.before : series.after).push_back(meters_[run].cost_of(by_run[run]));
        }
        // An allocation that has become huge is a change, and no coarser measurement.
        if (is_exact_)
            for (run_cost& run : series.after)
                run.step = std::min(run.step, series.before[0].step);
        return series;
    }

    const cost_sides& sides_;
    const u32 event_;
    const bool is_exact_;
    std::vector<run_meter> meters_;
};

void add_costs(std::vector<difference_row>& rows, const std::vector<tallies_by_run>& by_run,
               const event_judge& event, const noise_judge& judge)
{
    for (size_t number = 0; number < rows.size(); ++number) {
        difference_row& row = rows[number];
        row.costs.push_back(event.change_of(row.old_counts, row.new_counts, by_run[number], judge));
        row.significant = row.significant || row.costs.back().is_significant();
    }
}

} // namespace

comparison compare_costs(const cost_sides& sides, const layout& how, demangling mode)
{
    const profile& before = sides.before.sum;
    const profile& after = sides.after.sum;
    check_comparable(before, after);
    const std::vector<const profile*> runs = profiles_of_runs(sides);
    const row_keys keys(before, after, how, {.by_cost = true, .demangle = mode, .runs = runs});
    paired_rows paired = pair_rows(before, after, how, keys);
    const rows_by_run by_run = split_by_run(runs, paired, keys);
    const size_t tests = (how.symbols ? count_testable_rows(paired.symbols, after) : 0) +
                         (after.is_grouped() ? count_testable_rows(paired.groups, after) : 0);

    comparison compared{.baseline = before,
                        .by_cost = true,
                        .old_runs = sides.before.runs.size(),
                        .new_runs = sides.after.runs.size(),
                        .old_scale = sides.before.scale(),
                        .new_scale = sides.after.scale(),
                        .cost_notes = describe_sides(sides),
                        .cost_doubts = doubts_about_costs(sides)};
    for (u32 number = 0; number < after.events.size(); ++number) {
        const event_judge event(sides, number, by_run.total);
        compared.total_costs.push_back(
            event.change_of(before.totals, after.totals, by_run.total, event.judge_for(1, 1)));
        const noise_judge judge_of_rows = event.judge_for(tests, spread_factor_of_rows);
        add_costs(paired.groups, by_run.groups, event, judge_of_rows);
        add_costs(paired.symbols, by_run.symbols, event, judge_of_rows);
        describe_spread(sides, number, event.spread, compared.cost_notes);
    }
    compared.rows = how.symbols ? std::move(paired.symbols) : paired.groups;
    compared.groups = std::move(paired.groups);
    compared.summed_rows = std::move(paired.summed_rows);
    order_by_change(compared.rows, compared.groups, 0, how);
    return compared;
}

void order_by_change(std::vector<difference_row>& rows, const std::vector<difference_row>& groups,
                     size_t event_number, const layout& how)
{
    const auto rank_of = [&](const difference_row& row) {
        const double size = std::abs(row.costs[event_number].judged_difference);
        return how.reverse ? size : -size;
    };
    std::ranges::stable_sort(rows, {}, [&](const difference_row& row) {
        return std::tuple(rank_of(groups[row.heading]), row.heading, how.sort.empty() ? rank_of(row) : 0);
    });
}

} // namespace op
