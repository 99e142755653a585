#pragma once

#include "daemon/events/encoding.h"

/// The events of this particular CPU, from libpfm4.
namespace op {

/// Fills in the encoding and description; false if libpfm4 does not know the event. Throws on a bad mask.
bool encode_with_pfm(encoded_event& e);

struct unit_mask_info {
    u64 code;
    std::string name, description;
    bool is_default;
};

struct cpu_event_info {
    std::string name, description;
    u64 code = 0;
    std::vector<unit_mask_info> masks;
};

/// The events of the core PMUs that are present, or of the one with this libpfm4 name.
std::vector<cpu_event_info> list_cpu_events(const std::string& pmu_name = {});

} // namespace op
