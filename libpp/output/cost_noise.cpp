#include "libpp/output/cost_noise.h"

#include "libpp/output/quantiles.h"

#include <algorithm>
#include <cmath>

namespace op {
namespace {

using run_costs = std::vector<run_cost>;

/// The assumed spread weighs as much as so many repeats, so it fades as real ones are added.
constexpr double repeats_behind_assumption = 8;
/// Student's t only has to cover what exceeds the assumed spread, and so gets this many more degrees of
/// freedom. Without them, one repeat would put the noise at 64 standard deviations.
constexpr size_t added_degrees = 2;
/// The standard deviation of even the smallest cost, in samples.
constexpr double least_steps = 1.5;

double squared(double value)
{
    return value * value;
}

double total_weight_of(const run_costs& runs)
{
    double sum = 0;
    for (const run_cost& run : runs)
        sum += run.weight;
    return sum;
}

size_t repeats_in(const cost_series& series)
{
    return series.before.size() + series.after.size() - 2;
}

double common_cost(const cost_series& series)
{
    return (mean_cost(series.before) + mean_cost(series.after)) / 2;
}

double squared_deviations(const run_costs& runs)
{
    const double mean = mean_cost(runs);
    double sum = 0;
    for (const run_cost& run : runs)
        sum += squared(run.cost - mean);
    return sum;
}

} // namespace

double mean_cost(const run_costs& runs)
{
    double sum = 0;
    for (const run_cost& run : runs)
        sum += run.weight * run.cost;
    return sum / total_weight_of(runs);
}

std::optional<double> measured_spread(const cost_series& series)
{
    if (repeats_in(series) == 0)
        return std::nullopt;
    double sum = 0;
    for (const run_costs* side : {&series.before, &series.after})
        if (const double mean = mean_cost(*side); mean != 0)
            sum += squared_deviations(*side) / squared(mean);
    return std::sqrt(sum / static_cast<double>(repeats_in(series)));
}

noise_judge::noise_judge(size_t runs, double assumed_spread, double false_alarm_rate)
    : squared_spread_(squared(assumed_spread) * repeats_behind_assumption /
                      (repeats_behind_assumption + static_cast<double>(runs - 2))),
      normal_factor_(normal_quantile(false_alarm_rate)),
      student_factor_(student_quantile(false_alarm_rate, runs - 2 + added_degrees))
{
}

/// For a run whose true cost is `cost`.
double noise_judge::expected_variance(const run_cost& run, double cost) const
{
    return squared_spread_ * squared(cost) + run.variance_per_cost * cost + squared(least_steps * run.step);
}

/// By how much the repeats vary more than expected. Repeats that agree by luck so never lower the noise.
double noise_judge::excess_variance(const cost_series& series) const
{
    if (repeats_in(series) == 0)
        return 0;
    double excess = 0;
    for (const run_costs* side : {&series.before, &series.after}) {
        const double mean = mean_cost(*side);
        const double part_not_in_mean = 1 - 1 / static_cast<double>(side->size());
        excess += squared_deviations(*side);
        for (const run_cost& run : *side)
            excess -= part_not_in_mean * expected_variance(run, mean);
    }
    return std::max(0.0, excess / static_cast<double>(repeats_in(series)));
}

double noise_judge::squared_noise_of_mean(const run_costs& runs, double cost, double excess) const
{
    const double total_weight = total_weight_of(runs);
    double sum = 0;
    for (const run_cost& run : runs) {
        const double of_run =
            squared(normal_factor_) * expected_variance(run, cost) + squared(student_factor_) * excess;
        sum += squared(run.weight / total_weight) * of_run;
    }
    return sum;
}

double noise_judge::noise_of(const cost_series& series) const
{
    const double cost = common_cost(series);
    const double excess = excess_variance(series);
    return std::sqrt(squared_noise_of_mean(series.before, cost, excess) +
                     squared_noise_of_mean(series.after, cost, excess));
}

double noise_judge::noise_of_run(const run_cost& run, const run_costs& side, const cost_series& series) const
{
    const double cost = mean_cost(side);
    const double excess = excess_variance(series);
    return std::sqrt(squared_noise_of_mean({run}, cost, excess) + squared_noise_of_mean(side, cost, excess));
}

std::optional<run_place> find_outlier(const cost_series& series, double assumed_spread)
{
    constexpr size_t fewest_runs = 3;
    constexpr double chance_for_each_run = 0.005;
    std::optional<run_place> outlier;
    double largest_ratio = 1;
    for (const bool is_after : {false, true}) {
        const run_costs& side = is_after ? series.after : series.before;
        if (side.size() < fewest_runs)
            continue;
        const auto dearest = std::ranges::max_element(side, {}, &run_cost::cost);
        const run_place place{is_after, static_cast<size_t>(dearest - side.begin())};
        const cost_series rest = without_run(series, place);
        const run_costs& others = is_after ? rest.after : rest.before;
        const noise_judge judge(rest.before.size() + rest.after.size(), assumed_spread, chance_for_each_run);
        const double gap = dearest->cost - mean_cost(others);
        const double noise = judge.noise_of_run(*dearest, others, rest);
        if (gap > largest_ratio * noise) {
            largest_ratio = gap / noise;
            outlier = place;
        }
    }
    return outlier;
}

cost_series without_run(cost_series series, std::optional<run_place> place)
{
    if (place) {
        run_costs& side = place->is_after ? series.after : series.before;
        side.erase(side.begin() + static_cast<std::ptrdiff_t>(place->number));
    }
    return series;
}

} // namespace op
