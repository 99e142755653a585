#pragma once

#include "libpp/profile/profile.h"

/// What report tools tell about a recording, worded for the tool that made it.
namespace op {

/// One piece of advice, as it reads for each recording tool.
struct cure_by_tool {
    const char* oprofiled;
    const char* operf;
    const char* perf;
    const char* unknown; ///< sessions of OProfile and of the first release name no tool

    /// The wording for the tool that made the profile's latest recording.
    const char* for_latest_in(const profile& sampled) const;
};

/// "not kept apart by cpu; record again with operf --separate-cpu". `axis` is cpu, thread or cgroup.
std::string not_kept_apart_by(const profile& sampled, const char* axis);

/// "no waiting time was recorded; record with operf --wall". Nothing if some recording has it.
std::optional<std::string> why_no_waits(const profile& sampled);

/// Tells stderr if the profile has no call stacks.
void warn_if_stackless(const profile& sampled);
/// Tells stderr if much of the profile is kernel code that a timer sampled.
void warn_about_timer(const profile& sampled);

} // namespace op
