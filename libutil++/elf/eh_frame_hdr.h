#pragma once

#include "libutil++/elf/elf_file.h"

namespace op {

/// Whether some function starts in (after, last], according to the table of FDEs in .eh_frame_hdr, which
/// survives `strip`. False if the file has no such table.
bool function_starts_between(const elf_file& elf, link_address after, link_address last);

} // namespace op
