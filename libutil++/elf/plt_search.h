#pragma once

#include "libutil++/elf/elf_file.h"

namespace op {

/// Code that consists of PLT stubs.
struct plt_range {
    link_address start;
    u64 size = 0;
};

/// Finds the PLT of a file that has no section headers, as the stubs that jump through the GOT slots which
/// DT_JMPREL lists. No other code uses those slots. Its work and memory are bounded.
std::vector<plt_range> search_for_plt(const elf_file& elf);

} // namespace op
