#pragma once

#include "libutil++/elf/elf_file.h"

namespace op {

struct relocation {
    u64 offset;         ///< r_offset: the place that it changes
    std::string symbol; ///< empty for an IFUNC of the file's own, whose resolver `addend` gives
    i64 addend;         ///< 0 in a REL section
};

/// A REL or RELA section's entries, in order. A section symbol has its section's name.
std::vector<relocation> read_relocations(const elf_file& elf, const elf_section& section);

} // namespace op
