#pragma once

#include "libpp/profile/sample_selection.h"

namespace op {

/// Sets a profile's events, classes and groups from the selected samples, with all their tallies still at 0.
/// Also sets its idle samples, its selected recordings, and what it holds for each context. Returns each
/// context's class, or no_index for one whose samples are left out.
std::vector<u32> arrange_classes(profile& sampled, const sample_selection& selection,
                                 const profile_options& options);

} // namespace op
