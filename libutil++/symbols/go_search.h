#pragma once

#include "libutil++/elf/elf_file.h"
#include "libutil++/symbols/go_table.h"

namespace op {

/// Finds the function table of a Go program or library, whichever linker made it, and even without section
/// headers. Nothing if it has none, or one that does not agree with the runtime's other data. Its work and
/// memory are bounded, and a file of another language costs no reads if it has section headers.
std::optional<go_layout> find_go_table(const elf_file& elf);

} // namespace op
