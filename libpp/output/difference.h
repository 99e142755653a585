#pragma once

#include "libpp/output/layout.h"

namespace op {

/// One function in two profiles.
struct difference_row {
    const symbol_row* before = nullptr; ///< null where it is in only one
    const symbol_row* after = nullptr;
    tallies old_counts, new_counts;
    bool significant = false;
    double points = 0; ///< the largest significant rise of its share
};

/// Whether two shares differ by more than sampling noise, when `tests` such pairs are looked at:
/// a two-proportion z-test, Bonferroni-corrected so that chance gives any alarm in under 1 comparison of 100.
bool differs_significantly(u64 old_count, u64 old_total, u64 new_count, u64 new_total, size_t tests);

/// Functions are paired by name and image name, so that a rebuilt binary matches. Throws if the classes do
/// not.
std::vector<difference_row> compare_profiles(const profile& before, const profile& after, const layout& how);

void write_difference_text(const profile& before, const profile& after,
                           const std::vector<difference_row>& rows, const layout& how, output& out);

/// Gives the name that pairs a binary with its counterpart: without a version or a pid. Where each profile is
/// of one application, those two are paired whatever they are called.
class name_pairing {
public:
    name_pairing(const profile& before, const profile& after);
    std::string operator()(const std::string& path) const;

private:
    std::string old_app_, new_app_;
};

} // namespace op
