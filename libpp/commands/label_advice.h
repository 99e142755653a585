#pragma once

#include "libpp/profile/profile.h"
#include "libpp/select/specification.h"

/// What report tools tell about labels that are missing, or that a collector had no room for.
namespace op {

/// A line for each key of --by that was not recorded, and for each label in use that some samples have as
/// `folded_label_value`.
strings label_warnings(const profile& sampled, const specification& spec, const profile_options& options);

/// For a profile without samples: the cause and the cure, if its label: terms are what left them out.
std::optional<std::string> why_no_label_matches(const profile& sampled, const specification& spec);

} // namespace op
