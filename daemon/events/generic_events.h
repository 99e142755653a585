#pragma once

#include "libutil++/base/text.h"

namespace op {

/// An event that has the same code on every architecture: a software event, or a hardware event that the
/// kernel maps to the CPU's own.
struct generic_event {
    std::string name; ///< as perf spells it
    u32 type;         ///< a PERF_TYPE_*
    u64 config;
    std::string description;
    strings aliases; ///< perf's other names and OProfile's, as folded_event_name() gives them
};

const std::vector<generic_event>& generic_events();
/// By its name or an alias; null if there is none.
const generic_event* find_generic_event(std::string_view name);

} // namespace op
