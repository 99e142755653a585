#include "libutil++/elf/section_writer.h"

#include "libutil++/elf/elf_headers.h"

#include <unistd.h>

namespace op {
namespace {

constexpr const char* name_of_rebuilt_copy = "a temporary file";

/// Encodes fields in a file's class and byte order.
class elf_field_writer {
public:
    explicit elf_field_writer(const Elf64_Ehdr& file)
        : is_64_bit_(file.e_ident[EI_CLASS] == ELFCLASS64),
          is_big_endian_(file.e_ident[EI_DATA] == ELFDATA2MSB)
    {
    }
    const std::string& bytes() const { return bytes_; }

    template <typename T>
    elf_field_writer& put(T value)
    {
        std::string field = byte_writer().put(value).data;
        if (is_big_endian_)
            std::ranges::reverse(field);
        bytes_ += field;
        return *this;
    }
    /// A field whose width depends on the class: an address, an offset or a size.
    elf_field_writer& wide(u64 value) { return is_64_bit_ ? put(value) : put(static_cast<u32>(value)); }

    void put_file_header(const Elf64_Ehdr& header)
    {
        for (const u8 byte : header.e_ident)
            put(byte);
        put(header.e_type).put(header.e_machine).put(header.e_version);
        wide(header.e_entry).wide(header.e_phoff).wide(header.e_shoff);
        put(header.e_flags).put(header.e_ehsize).put(header.e_phentsize).put(header.e_phnum);
        put(header.e_shentsize).put(header.e_shnum).put(header.e_shstrndx);
    }

    void put_section_header(const Elf64_Shdr& header)
    {
        put(header.sh_name).put(header.sh_type);
        wide(header.sh_flags).wide(header.sh_addr).wide(header.sh_offset).wide(header.sh_size);
        put(header.sh_link).put(header.sh_info).wide(header.sh_addralign).wide(header.sh_entsize);
    }

    void put_symbol(const Elf64_Sym& entry)
    {
        put(entry.st_name);
        if (!is_64_bit_)
            wide(entry.st_value).wide(entry.st_size);
        put(entry.st_info).put(entry.st_other).put(entry.st_shndx);
        if (is_64_bit_)
            wide(entry.st_value).wide(entry.st_size);
    }

private:
    bool is_64_bit_, is_big_endian_;
    std::string bytes_;
};

} // namespace

section_writer::section_writer(int fd, const elf_file& elf) : header_(elf.header()), copy_(temporary_file(""))
{
    copy_contents(fd, copy_.get(), size_of(fd), name_of_rebuilt_copy);
}

void section_writer::write_at(u64 offset, std::string_view bytes) const
{
    lseek(copy_.get(), static_cast<off_t>(offset), SEEK_SET);
    write_all(copy_.get(), bytes, name_of_rebuilt_copy);
}

u16 section_writer::add_section(std::string_view name, Elf64_Shdr header)
{
    header.sh_name = static_cast<u32>(names_.size());
    names_ += name;
    names_ += '\0';
    sections_.push_back(header);
    return static_cast<u16>(sections_.size() - 1);
}

void section_writer::replace_symbols(u16 section, const std::vector<Elf64_Sym>& symbols)
{
    elf_field_writer entries(header_);
    for (const Elf64_Sym& entry : symbols)
        entries.put_symbol(entry);
    write_at(sections_[section].sh_offset, entries.bytes());
}

unique_fd section_writer::finish()
{
    const u64 end = size_of(copy_.get());
    header_.e_shstrndx = add_section(".shstrtab", {.sh_type = SHT_STRTAB, .sh_offset = end});
    sections_.back().sh_size = names_.size();
    write_at(end, names_);

    header_.e_shoff = end + names_.size();
    header_.e_shoff += -header_.e_shoff % sizeof(u64);
    header_.e_shentsize = static_cast<u16>(section_header_size(header_));
    header_.e_shnum = static_cast<u16>(sections_.size());
    elf_field_writer table(header_);
    for (const Elf64_Shdr& section : sections_)
        table.put_section_header(section);
    write_at(header_.e_shoff, table.bytes());

    elf_field_writer start(header_);
    start.put_file_header(header_);
    write_at(0, start.bytes());
    lseek(copy_.get(), 0, SEEK_SET); // libbfd counts on that
    return std::move(copy_);
}

} // namespace op
