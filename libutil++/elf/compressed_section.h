#pragma once

#include "libutil++/elf/elf_file.h"

namespace op {

/// A section's bytes, expanded if zlib or zstd compressed them. Empty if they are damaged or pass `limit`.
std::string expanded_contents(const elf_file& elf, const elf_section& section, u64 limit);
/// The size that the section claims to have once it is expanded.
u64 expanded_size(const elf_file& elf, const elf_section& section);

/// Whether the section is compressed with ELFCOMPRESS_ZSTD.
bool is_zstd_section(const elf_file& elf, const elf_section& section);

} // namespace op
