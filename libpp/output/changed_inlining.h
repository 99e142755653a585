#pragma once

#include "libpp/output/name_pairing.h"

#include <set>

namespace op {

/// Whether so little is left of a function's own symbol that the other build may have inlined it.
bool may_be_inlined_away(double left, double in_other_build);

/// The paired names of the functions whose samples lie in their own symbol in one profile, and in their
/// callers in the other. None, unless the profiles hold inlined calls.
std::set<std::string> find_changed_inlining(const profile& before, const profile& after,
                                            const name_pairing& paired_name);

} // namespace op
