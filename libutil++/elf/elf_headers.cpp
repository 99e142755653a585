#include "libutil++/elf/elf_headers.h"

namespace op {
namespace {

bool has_64_bit_class(const Elf64_Ehdr& file)
{
    return file.e_ident[EI_CLASS] == ELFCLASS64;
}

class elf_field_reader : public byte_reader {
public:
    elf_field_reader(const Elf64_Ehdr& file, std::string_view bytes)
        : byte_reader(bytes, file.e_ident[EI_DATA] == ELFDATA2MSB ? std::endian::big : std::endian::little),
          is_64_bit_(has_64_bit_class(file))
    {
    }

    /// A field whose width depends on the class: an address, an offset or a size.
    u64 wide() { return is_64_bit_ ? get<u64>() : get<u32>(); }

private:
    bool is_64_bit_;
};

bool is_known_elf_identification(const unsigned char* ident)
{
    const bool has_class = ident[EI_CLASS] == ELFCLASS32 || ident[EI_CLASS] == ELFCLASS64;
    const bool has_byte_order = ident[EI_DATA] == ELFDATA2LSB || ident[EI_DATA] == ELFDATA2MSB;
    return has_class && has_byte_order && ident[EI_VERSION] == EV_CURRENT;
}

} // namespace

std::optional<Elf64_Ehdr> decode_elf_header(std::string_view bytes)
{
    if (bytes.size() < EI_NIDENT || !bytes.starts_with(ELFMAG))
        return std::nullopt;
    Elf64_Ehdr header{};
    std::memcpy(header.e_ident, bytes.data(), EI_NIDENT);
    const size_t size = has_64_bit_class(header) ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
    if (!is_known_elf_identification(header.e_ident) || bytes.size() < size)
        return std::nullopt;

    elf_field_reader in(header, bytes.substr(EI_NIDENT));
    header.e_type = in.get<u16>();
    header.e_machine = in.get<u16>();
    header.e_version = in.get<u32>();
    header.e_entry = in.wide();
    header.e_phoff = in.wide();
    header.e_shoff = in.wide();
    header.e_flags = in.get<u32>();
    header.e_ehsize = in.get<u16>();
    header.e_phentsize = in.get<u16>();
    header.e_phnum = in.get<u16>();
    header.e_shentsize = in.get<u16>();
    header.e_shnum = in.get<u16>();
    header.e_shstrndx = in.get<u16>();
    return header;
}

size_t program_header_size(const Elf64_Ehdr& file)
{
    return has_64_bit_class(file) ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
}

size_t section_header_size(const Elf64_Ehdr& file)
{
    return has_64_bit_class(file) ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
}

size_t compression_header_size(const Elf64_Ehdr& file)
{
    return has_64_bit_class(file) ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr);
}

size_t symbol_entry_size(const Elf64_Ehdr& file)
{
    return has_64_bit_class(file) ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

Elf64_Phdr decode_program_header(const Elf64_Ehdr& file, std::string_view bytes)
{
    elf_field_reader in(file, bytes);
    Elf64_Phdr header{};
    header.p_type = in.get<u32>();
    if (has_64_bit_class(file))
        header.p_flags = in.get<u32>();
    header.p_offset = in.wide();
    header.p_vaddr = in.wide();
    header.p_paddr = in.wide();
    header.p_filesz = in.wide();
    header.p_memsz = in.wide();
    if (!has_64_bit_class(file))
        header.p_flags = in.get<u32>();
    header.p_align = in.wide();
    return header;
}

Elf64_Shdr decode_section_header(const Elf64_Ehdr& file, std::string_view bytes)
{
    elf_field_reader in(file, bytes);
    Elf64_Shdr header{};
    header.sh_name = in.get<u32>();
    header.sh_type = in.get<u32>();
    header.sh_flags = in.wide();
    header.sh_addr = in.wide();
    header.sh_offset = in.wide();
    header.sh_size = in.wide();
    header.sh_link = in.get<u32>();
    header.sh_info = in.get<u32>();
    header.sh_addralign = in.wide();
    header.sh_entsize = in.wide();
    return header;
}

Elf64_Chdr decode_compression_header(const Elf64_Ehdr& file, std::string_view bytes)
{
    elf_field_reader in(file, bytes);
    Elf64_Chdr header{};
    header.ch_type = in.get<u32>();
    if (has_64_bit_class(file))
        header.ch_reserved = in.get<u32>();
    header.ch_size = in.wide();
    header.ch_addralign = in.wide();
    return header;
}

Elf64_Sym decode_symbol(const Elf64_Ehdr& file, std::string_view bytes)
{
    elf_field_reader in(file, bytes);
    Elf64_Sym entry{};
    entry.st_name = in.get<u32>();
    if (!has_64_bit_class(file)) {
        entry.st_value = in.wide();
        entry.st_size = in.wide();
    }
    entry.st_info = in.get<u8>();
    entry.st_other = in.get<u8>();
    entry.st_shndx = in.get<u16>();
    if (has_64_bit_class(file)) {
        entry.st_value = in.wide();
        entry.st_size = in.wide();
    }
    return entry;
}

} // namespace op
