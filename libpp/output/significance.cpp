#include "libpp/output/significance.h"

#include <cmath>

namespace op {

bool differs_significantly(proportion before, proportion after, size_t tests)
{
    constexpr double false_alarm_rate = 0.01;
    if (before.samples == 0 || after.samples == 0)
        return false;
    const double inverse_sizes = 1 / before.samples + 1 / after.samples;
    const double continuity_correction = inverse_sizes / 2;
    const double gap =
        std::abs(after.hits / after.samples - before.hits / before.samples) - continuity_correction;
    if (gap <= 0)
        return false;
    const double pooled_share = (before.hits + after.hits) / (before.samples + after.samples);
    const double variance = pooled_share * (1 - pooled_share) * inverse_sizes;
    const double p_value = std::erfc(gap / std::sqrt(2 * variance));
    return p_value < false_alarm_rate / static_cast<double>(tests);
}

} // namespace op
