#pragma once

#include "libutil++/base/address.h"

#include <string_view>
#include <vector>

namespace op {

/// Addresses in a code section at which a function starts, since other code there calls it, or refers to it
/// from far away. They are in ascending order. Not all functions are found, and none where the architecture
/// is not understood.
std::vector<link_address> find_call_targets(u16 elf_machine, link_address start, std::string_view code);

} // namespace op
