#pragma once

#include "daemon/events/pmu.h"

/// The events that PMUs describe in sysfs, under the names that perf gives them.
namespace op {

/// One of the files in the PMU's `events` folder. Case is ignored, and '-' equals '_'.
std::optional<event_code> find_sysfs_event(const system_view& system, const pmu& source,
                                           std::string_view name);

/// The names of those files.
strings list_sysfs_events(const system_view& system, const pmu& source);

/// For "PMU/TERM,.../", where a term is an event's name, FIELD=NUMBER, FIELD or rCODE. On a machine with
/// several types of core, the PMU "cpu" stands for all of them if every term is a name. Throws if anything is
/// unknown.
std::vector<event_code> encode_pmu_terms(const system_view& system, const std::string& text);

/// For a bare name: its code on each core PMU that lists it, or else on the only other PMU that does.
std::vector<event_code> encode_sysfs_name(const system_view& system, const std::string& name);

} // namespace op
