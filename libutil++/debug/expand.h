#pragma once

#include "libutil++/elf/debug_file.h"

namespace op {

/// Opens a file to read; one whose name ends in .xz, .zst or .gz is decompressed first, up to 1 GB.
/// Empty, with errno set, if it cannot be opened; throws if it is damaged or too large.
unique_fd open_expanded(const std::string& path);

/// MiniDebugInfo: the xz-compressed ELF file of symbols in a binary's .gnu_debugdata. Empty if there is none.
unique_fd open_mini_debug_info(const elf_file& binary);

} // namespace op
