#pragma once

#include "daemon/events/encoded_event.h"
#include "daemon/events/generic_events.h"
#include "daemon/events/pmu_map.h"

/// From the name that a user gives an event to the codes that perf_event_open takes.
namespace op {

/// Looks the name up in this order: the kernel's generic events with their aliases (generic_events.h),
/// tracepoints, raw codes such as r01c2, the CPU's events in libpfm4 (pfm.h), and the PMUs' events in sysfs
/// (sysfs_events.h). Throws if the name is unknown, or if the count is too small.
encoded_event encode_event(const event& wanted, const pmu_map& pmus);
/// The same for the running machine. It reads the list of PMUs at each call.
encoded_event encode_event(const event& wanted);

/// For an event that the program itself chooses, such as "cpu-clock". `name` is one of generic_events().
encoded_event encode_generic_event(std::string_view name, u64 count);

/// A uprobe or a kprobe that gives a sample at each hit. Throws if the kernel has no PMU for it.
encoded_event encode_probe(const probe& wanted, const pmu_map& pmus);

} // namespace op
