#pragma once

#include "libpp/profile/profile.h"
#include "libpp/select/specification.h"

/// What report tools tell about a recording, worded for the tool that made it.
namespace op {

/// The cause and the cure for a profile without samples.
std::string why_empty(const profile& p, const specification& spec, const time_range& range,
                      const strings& sessions);

/// Tells stderr if the profile has no call stacks.
void warn_if_stackless(const profile& p);
/// Tells stderr if much of the profile is kernel code that a timer sampled.
void warn_about_timer(const profile& p);

} // namespace op
