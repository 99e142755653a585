#include "libpp/output/cost_noise.h"
#include "libpp/output/quantiles.h"

#include <cmath>

#include <gtest/gtest.h>

namespace op {
namespace {

TEST(quantiles, are_those_of_the_printed_tables)
{
    EXPECT_NEAR(normal_quantile(0.005), 2.576, 0.001);
    EXPECT_NEAR(normal_quantile(1e-6), 4.753, 0.001);
    EXPECT_NEAR(student_quantile(0.005, 1), 63.657, 0.001);
    EXPECT_NEAR(student_quantile(0.005, 2), 9.925, 0.001);
    EXPECT_NEAR(student_quantile(0.025, 7), 2.365, 0.001);
    EXPECT_NEAR(student_quantile(0.0005, 30), 3.646, 0.001);
}

cost_series series_of_costs(const std::vector<double>& before, const std::vector<double>& after)
{
    cost_series series;
    for (const double cost : before)
        series.before.push_back({.cost = cost});
    for (const double cost : after)
        series.after.push_back({.cost = cost});
    return series;
}

double noise_at_one_percent(const cost_series& series)
{
    return noise_judge(series.before.size() + series.after.size(), 0.01, 0.005).noise_of(series);
}

TEST(cost_noise, of_single_runs_is_the_assumed_spread_and_the_sampling)
{
    cost_series series = series_of_costs({1000}, {1000});
    EXPECT_NEAR(noise_at_one_percent(series), 2.576 * std::sqrt(2 * 100), 0.01);
    series.after[0].variance_per_cost = 4;
    EXPECT_NEAR(noise_at_one_percent(series), 2.576 * std::sqrt(2 * 100 + 4000), 0.02);
}

TEST(cost_noise, does_not_vanish_where_repeats_agree_by_luck)
{
    EXPECT_GT(noise_at_one_percent(series_of_costs({1000, 1000}, {1010, 1010})), 20);
}

TEST(cost_noise, grows_with_the_spread_of_repeats)
{
    const cost_series series = series_of_costs({900, 1000, 1100}, {1000, 1100, 1200});
    EXPECT_GT(noise_at_one_percent(series), 250);
    EXPECT_NEAR(measured_spread(series).value_or(0), 0.0956, 0.0001);
    EXPECT_FALSE(measured_spread(series_of_costs({1}, {2})));
}

TEST(outliers, are_single_runs_that_cost_too_much)
{
    const run_place found =
        find_outlier(series_of_costs({100, 140, 101}, {110, 111}), 0.01).value_or(run_place{true});
    EXPECT_FALSE(found.is_after);
    EXPECT_EQ(found.number, 1U);
    EXPECT_FALSE(find_outlier(series_of_costs({100, 60, 101}, {100, 101}), 0.01));
    EXPECT_FALSE(find_outlier(series_of_costs({100, 140}, {110, 111}), 0.01));
    EXPECT_FALSE(find_outlier(series_of_costs({100, 101, 140}, {100, 140, 141}), 0.01));
}

} // namespace
} // namespace op
