#pragma once

#include "libutil++/symbols/symbol.h"

namespace op {

/// The few names that a user most likely meant by `wanted`, the nearest first. They are demangled, and have
/// no parameters.
strings near_names(const std::vector<const symbol*>& functions, std::string_view wanted);

} // namespace op
