#pragma once

#include "libutil++/base/text.h"

namespace op {

/// An event that the kernel knows on every architecture.
struct generic_event {
    std::string name;
    u32 type;
    u64 config;
    std::string description;
    std::string aliases; ///< folded, between spaces
};

const std::vector<generic_event>& generic_events();
/// By its name or an alias; null if there is none.
const generic_event* find_generic_event(std::string_view name);

} // namespace op
