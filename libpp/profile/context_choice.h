#pragma once

#include "libpp/profile/sample_selection.h"

namespace op {

/// The contexts that a report counts.
struct context_choice {
    /// By context: neither label: terms, idleness nor the output's single event leave it out. It may still
    /// have no selected samples, and only arcs.
    std::vector<bool> is_eligible;
    std::vector<u32> counted; ///< the eligible ones that have selected samples
};

/// Also sets the profile's `context_samples`, its selected recordings, and its sums of what is left out.
context_choice choose_contexts(profile& sampled, const sample_selection& selection,
                               const profile_options& options);

} // namespace op
