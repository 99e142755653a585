#pragma once

#include "daemon/events/encoded_event.h"
#include "daemon/events/pmu.h"

/// The events that PMUs describe in sysfs, in the syntax that perf has for them. In a PMU's folder,
/// events/NAME holds terms such as "event=0xd0,umask=0x82", and format/FIELD says which bits of
/// perf_event_attr a field stands for.
namespace op {

/// The number in a raw code such as "r01c2", which is hexadecimal. Nothing for any other text.
std::optional<u64> parse_raw_code(std::string_view text);

/// The names of the events in the PMU's `events` folder.
strings list_sysfs_events(const system_view& system, const pmu& source);

/// The code of one of those. Case is ignored, and '-' equals '_'.
std::optional<event_code> find_sysfs_event(const system_view& system, const pmu& source,
                                           std::string_view name);

/// For a bare name: its code on each core PMU that lists it, or else on the only other PMU that does. Empty
/// if no PMU lists it. Throws if it is ambiguous.
std::vector<event_code> encode_sysfs_name(const system_view& system, const std::vector<pmu>& pmus,
                                          const std::string& name);

/// For "PMU/TERM,.../", where a term is an event's name, FIELD=NUMBER, FIELD or rCODE. On a machine with
/// several types of core, "cpu/NAME/" stands for that event on all of them. Throws if anything is unknown.
std::vector<event_code> encode_pmu_terms(const system_view& system, const std::vector<pmu>& pmus,
                                         const std::string& text);

} // namespace op
