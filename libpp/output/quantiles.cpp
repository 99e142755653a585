#include "libpp/output/quantiles.h"

#include <cmath>
#include <numbers>

namespace op {
namespace {

/// Where a falling function has this value, between 0 and `high`.
template <typename Function>
double solve_falling(Function falling, double wanted, double high)
{
    constexpr int halvings = 60;
    double low = 0;
    for (int step = 0; step < halvings; ++step) {
        const double middle = (low + high) / 2;
        if (falling(middle) > wanted)
            low = middle;
        else
            high = middle;
    }
    return high;
}

/// The chance that t exceeds sqrt(degrees) * tan(angle). For whole degrees of freedom, that is a finite
/// series in the angle's cosine.
double student_tail(double angle, size_t degrees)
{
    const bool is_odd = degrees % 2 == 1;
    const double cosine = std::cos(angle);
    double term = is_odd ? cosine : 1;
    double sum = 0;
    for (size_t power = degrees % 2; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
    }
    const double series = std::sin(angle) * sum;
    const double between_tails = is_odd ? (angle + series) * 2 / std::numbers::pi : series;
    return (1 - between_tails) / 2;
}

} // namespace

double normal_quantile(double upper_tail)
{
    constexpr double beyond_any_chance = 40;
    const auto tail = [](double value) { return std::erfc(value / std::numbers::sqrt2) / 2; };
    return solve_falling(tail, upper_tail, beyond_any_chance);
}

double student_quantile(double upper_tail, size_t degrees_of_freedom)
{
    const auto tail = [&](double angle) { return student_tail(angle, degrees_of_freedom); };
    const double angle = solve_falling(tail, upper_tail, std::numbers::pi / 2);
    return std::sqrt(static_cast<double>(degrees_of_freedom)) * std::tan(angle);
}

} // namespace op
