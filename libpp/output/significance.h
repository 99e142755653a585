#pragma once

#include <cstddef>

namespace op {

/// A share, as so many of so many independent samples.
struct proportion {
    double hits = 0;
    double samples = 0;
};

/// Whether two shares differ by more than sampling noise, when `tests` such pairs are looked at. This is a
/// two-sided two-proportion z-test with Yates's continuity correction. It is Bonferroni-corrected, so that
/// chance gives any alarm at all in under 1 comparison of 100.
bool differs_significantly(proportion before, proportion after, size_t tests);

} // namespace op
