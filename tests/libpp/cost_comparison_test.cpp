#include "libpp/commands/regressions.h"
#include "tests/libpp/laid_costs.h"

#include <cmath>
#include <random>

#include <gtest/gtest.h>

namespace op {
namespace {

size_t count_regressions(const laid_costs& laid, double limit = 0)
{
    return find_regressions(laid.compared, laid.sides.after.sum, limit).size();
}

TEST(costs, come_largest_change_first_with_new_and_removed_functions)
{
    const laid_costs laid({{{"same", 500}, {"gone", 100}, {"doubled", 300}}},
                          {{{"same", 500}, {"added", 50}, {"doubled", 600}}});
    EXPECT_EQ(laid.names(), (strings{"doubled", "gone", "added", "same"}));
    EXPECT_EQ(laid.compared.total_costs[0].difference(), 250'000);
    EXPECT_TRUE(laid.compared.rows[1].costs[0].fell());
    EXPECT_EQ(count_regressions(laid), 3U);
    EXPECT_EQ(count_regressions(laid, 30), 1U); // 300 of the baseline's 900
    EXPECT_EQ(count_regressions(laid, 34), 0U);
}

TEST(costs, pass_a_faster_function_and_fail_a_doubling_of_all)
{
    const run_samples baseline{{"a", 1000}, {"b", 1000}};
    EXPECT_EQ(count_regressions(laid_costs({baseline}, {{{"a", 1000}, {"b", 300}}})), 0U);
    EXPECT_EQ(count_regressions(laid_costs({baseline}, {{{"a", 2000}, {"b", 2000}}})), 3U);
    EXPECT_EQ(count_regressions(laid_costs({baseline}, {{{"a", 1500}, {"b", 500}}})), 1U);
}

TEST(costs, do_not_depend_on_the_period)
{
    const laid_costs laid({{{"a", 2000}}}, {{{"a", 500}}}, clock_at(1000), clock_at(4000));
    EXPECT_EQ(laid.compared.total_costs[0].difference(), 0);
}

TEST(costs, of_repeats_are_means)
{
    const laid_costs laid(std::vector(3, run_samples{{"a", 1000}}), std::vector(5, run_samples{{"a", 1000}}));
    EXPECT_DOUBLE_EQ(laid.compared.total_costs[0].before, 1e6);
    EXPECT_DOUBLE_EQ(laid.compared.total_costs[0].after, 1e6);
    EXPECT_DOUBLE_EQ(laid.compared.new_scale, 0.2);
}

TEST(costs, are_judged_without_an_outlier)
{
    const run_samples usual{{"a", 1000}};
    const run_samples disturbed{{"a", 1600}};
    const laid_costs hidden({usual, disturbed, usual}, std::vector(3, run_samples{{"a", 1100}}));
    EXPECT_NEAR(hidden.compared.total_costs[0].difference(), -100'000, 1);
    EXPECT_NEAR(hidden.compared.total_costs[0].judged_difference, 100'000, 1);
    EXPECT_TRUE(hidden.compared.total_costs[0].rose());
    EXPECT_EQ(count_regressions(laid_costs({usual, usual, usual}, {usual, disturbed, usual})), 0U);
}

TEST(costs, of_exact_counts_have_no_sampling_noise)
{
    const event faults{.name = "page-faults", .count = 1};
    const laid_costs laid({{{"a", 200}, {"b", 5000}}}, {{{"a", 220}, {"b", 5000}}}, faults, faults);
    EXPECT_TRUE(laid.compared.rows[0].costs[0].rose());
}

TEST(costs, are_doubted_where_one_side_lacks_the_kernel)
{
    event user_only = clock_at(1000);
    user_only.kernel = false;
    EXPECT_EQ(laid_costs({{{"a", 9}}}, {{{"a", 9}}}, clock_at(1000), user_only).compared.cost_doubts.size(),
              1U);
    EXPECT_EQ(laid_costs({{{"a", 9}}}, {{{"a", 9}}}).compared.cost_doubts, strings());
}

TEST(costs, are_doubted_where_samples_were_lost)
{
    labelled_samples samples;
    samples.add("a", 900);
    const profile whole = samples.build();
    profile lossy = samples.build();
    lossy.data.samples.trouble[counter::lost_samples] = 100;
    const cost_sides sides{{whole, {{&whole}}}, {lossy, {{&lossy}}}};
    EXPECT_EQ(compare_costs(sides, {.symbols = true}, demangling::normal).cost_doubts,
              strings{"the new cost is too low: 10.0% of its samples were lost"});
}

/// Runs of 2,000 samples in five functions. The generator's raw numbers are the same in every library.
class simulated_machine {
public:
    explicit simulated_machine(double spread) : spread_(spread) {}

    /// In how many of 100 comparisons the gate fails, if the job takes `slowdown` longer.
    int alarms(size_t repeats, double slowdown, bool in_one_function)
    {
        int count = 0;
        for (int pair = 0; pair < 100; ++pair) {
            std::vector<run_samples> before;
            std::vector<run_samples> after;
            for (size_t run = 0; run < repeats; ++run) {
                before.push_back(sampled_run(0, false));
                after.push_back(sampled_run(slowdown, in_one_function));
            }
            count += count_regressions(laid_costs(before, after)) != 0 ? 1 : 0;
        }
        return count;
    }

private:
    double uniform() { return static_cast<double>(random_()) / std::mt19937::max(); }

    double normal()
    {
        double sum = -6;
        for (int term = 0; term < 12; ++term)
            sum += uniform();
        return sum;
    }

    run_samples sampled_run(double slowdown, bool in_one_function)
    {
        constexpr double limits[] = {0.4, 0.65, 0.85, 0.97};
        const char* const names[] = {"a", "b", "c", "d", "e"};
        u64 counts[std::size(names)] = {};
        const long samples = std::lround(2000 * (1 + slowdown) * (1 + spread_ * normal()));
        for (long sample = 0; sample < samples; ++sample) {
            const double place = in_one_function ? uniform() * (1 + slowdown) - slowdown : uniform();
            ++counts[std::lower_bound(std::begin(limits), std::end(limits), place) - std::begin(limits)];
        }
        run_samples run;
        for (size_t number = 0; number < std::size(names); ++number)
            run[names[number]] = counts[number];
        return run;
    }

    double spread_;
    std::mt19937 random_{1}; // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat
};

TEST(simulated_gate, meets_its_target_at_the_assumed_spread)
{
    simulated_machine machine(0.015);
    EXPECT_LE(machine.alarms(1, 0, false), 2);
    EXPECT_GE(machine.alarms(1, 0.1, false), 95);
    EXPECT_GE(machine.alarms(1, 0.1, true), 95);
}

TEST(simulated_gate, needs_repeats_on_a_noisier_machine)
{
    simulated_machine machine(0.05);
    EXPECT_GE(machine.alarms(1, 0, false), 10);
    EXPECT_LE(machine.alarms(5, 0, false), 3);
}

} // namespace
} // namespace op
