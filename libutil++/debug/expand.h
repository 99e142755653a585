#pragma once

#include "libutil++/elf/debug_file.h"

namespace op {

/// Opens a file to read; one whose name ends in .xz, .zst or .gz is expanded first, up to 1 GB.
/// Empty, with errno set, if it cannot be opened; throws if it does not expand.
unique_fd open_expanded(const std::string& path);

/// The ELF file of symbols in a binary's .gnu_debugdata; empty if there is none.
unique_fd open_mini_debug_info(const elf_file& binary);

} // namespace op
