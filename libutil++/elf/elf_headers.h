#pragma once

#include "libutil++/base/bytes.h"

#include <optional>

#include <elf.h>

/// Decodes the headers of an ELF file of any class and byte order into their 64-bit forms.
namespace op {

/// Nothing unless the bytes start with an ELF header.
std::optional<Elf64_Ehdr> decode_elf_header(std::string_view bytes);

/// The sizes that these headers have in such a file.
size_t program_header_size(const Elf64_Ehdr& file);
size_t section_header_size(const Elf64_Ehdr& file);
size_t compression_header_size(const Elf64_Ehdr& file);
size_t symbol_entry_size(const Elf64_Ehdr& file);

/// These throw if the bytes are fewer than that.
Elf64_Phdr decode_program_header(const Elf64_Ehdr& file, std::string_view bytes);
Elf64_Shdr decode_section_header(const Elf64_Ehdr& file, std::string_view bytes);
Elf64_Chdr decode_compression_header(const Elf64_Ehdr& file, std::string_view bytes);
Elf64_Sym decode_symbol(const Elf64_Ehdr& file, std::string_view bytes);

} // namespace op
