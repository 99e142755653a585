#pragma once

#include <cstddef>
#include <optional>
#include <vector>

/// The statistics of --compare=cost, which doc/comparing.md explains. A cost has two kinds of noise: that of
/// sampling, which is known, and the spread between runs, which is assumed until repeats show it.
namespace op {

/// What one thing cost in one run.
struct run_cost {
    double cost = 0;
    double variance_per_cost = 0; ///< from sampling; for a Poisson count, it is one sample's value
    double step = 0;              ///< the value of one sample, below which nothing can be told
    double weight = 1;            ///< in its side's mean
};

/// Each side has at least one run.
struct cost_series {
    std::vector<run_cost> before;
    std::vector<run_cost> after;
};

double mean_cost(const std::vector<run_cost>& runs);
/// The standard deviation of runs around their own side's mean, as a part of the cost. Nothing without
/// repeats.
std::optional<double> measured_spread(const cost_series& series);

/// Tells how far the two means of a series may differ by chance.
class noise_judge {
public:
    /// For series with so many runs in all. `assumed_spread` is a standard deviation, as a part of the cost.
    /// Chance gives a rise beyond the noise with the probability `false_alarm_rate`.
    noise_judge(size_t runs, double assumed_spread, double false_alarm_rate);

    double noise_of(const cost_series& series) const;
    /// The same for one further run, against the mean of `side`, which is one of the series' two.
    double noise_of_run(const run_cost& run, const std::vector<run_cost>& side,
                        const cost_series& series) const;

private:
    double expected_variance(const run_cost& run, double cost) const;
    double excess_variance(const cost_series& series) const;
    double squared_noise_of_mean(const std::vector<run_cost>& runs, double cost, double excess) const;

    double squared_spread_;
    double normal_factor_;
    double student_factor_;
};

struct run_place {
    bool is_after = false;
    size_t number = 0; ///< in its side
};

/// The one run, if any, that costs more than the other runs of its side by more than noise. It takes three
/// runs on a side to tell which is the odd one. No run is too cheap, since disturbances only add cost.
std::optional<run_place> find_outlier(const cost_series& series, double assumed_spread);
cost_series without_run(cost_series series, std::optional<run_place> place);

} // namespace op
