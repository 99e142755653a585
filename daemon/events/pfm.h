#pragma once

#include "daemon/events/encoded_event.h"

/// The events of a particular CPU model, from libpfm4. That library has global state, so only the main thread
/// may call these functions.
namespace op {

/// Fills in the codes and the description for `result.described`. False if libpfm4 does not know the event.
/// Throws if the unit mask is wrong, or if one is needed and missing.
bool encode_with_pfm(encoded_event& result);

/// Gives back libpfm4's memory. The library is loaded again if it is needed later.
void unload_pfm();

/// A unit mask chooses a variant of an event.
struct unit_mask_info {
    u64 code; ///< within one event, masks with the same code mean the same
    std::string name, description;
    bool is_default;
};

struct cpu_event_info {
    std::string name, description;
    u64 code = 0;
    std::vector<unit_mask_info> masks;
};

/// The events of the PMU that libpfm4 calls `pmu_name`, such as "skl", whether or not this machine has it.
/// Without a name, those of this machine's core PMUs.
std::vector<cpu_event_info> list_cpu_events(const std::string& pmu_name = {});

} // namespace op
