#pragma once

#include "libutil++/base/bytes.h"

#include <optional>

#include <gelf.h>

/// Decodes the headers of an ELF file of any class and byte order into their 64-bit forms.
namespace op {

/// Nothing unless the bytes start with an ELF header.
std::optional<GElf_Ehdr> decode_elf_header(std::string_view bytes);

/// The sizes that these headers have in such a file.
size_t program_header_size(const GElf_Ehdr& file);
size_t section_header_size(const GElf_Ehdr& file);
size_t compression_header_size(const GElf_Ehdr& file);
size_t symbol_entry_size(const GElf_Ehdr& file);

/// These throw if the bytes are fewer than that.
GElf_Phdr decode_program_header(const GElf_Ehdr& file, std::string_view bytes);
GElf_Shdr decode_section_header(const GElf_Ehdr& file, std::string_view bytes);
GElf_Chdr decode_compression_header(const GElf_Ehdr& file, std::string_view bytes);
GElf_Sym decode_symbol(const GElf_Ehdr& file, std::string_view bytes);

} // namespace op
