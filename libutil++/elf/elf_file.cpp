#include "libutil++/elf/elf_file.h"

#include "libutil++/elf/elf_bytes.h"

namespace op {
namespace {

// Limits on what a damaged or hostile file can make us load.
constexpr size_t most_elf_sections = 200'000;
constexpr u64 most_section_name_bytes = 100 * most_elf_sections;
constexpr size_t most_program_headers = 1024;
constexpr u64 most_note_bytes = 65536;
constexpr u64 most_build_id_bytes = 256;

void start_libelf()
{
    [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
}

/// A note's name and its descriptor are each padded to a multiple of four bytes.
u64 padded_note_size(u64 size)
{
    constexpr u64 alignment = 4;
    return (size + alignment - 1) / alignment * alignment;
}

/// Empty if the table is damaged or past our limits.
std::vector<elf_section> read_section_headers(Elf* elf)
{
    size_t names_index = 0;
    if (elf_getshdrstrndx(elf, &names_index) != 0)
        return {};
    size_t count = 0;
    if (elf_getshdrnum(elf, &count) != 0)
        return {};
    GElf_Shdr names_header{};
    if (count > most_elf_sections || !gelf_getshdr(elf_getscn(elf, names_index), &names_header))
        return {};
    if (names_header.sh_size > most_section_name_bytes)
        return {};

    std::vector<elf_section> sections;
    for (size_t index = 0; index < count; ++index) {
        elf_section& section = sections.emplace_back();
        section.handle = elf_getscn(elf, index);
        gelf_getshdr(section.handle, &section.header);
        const char* name = elf_strptr(elf, names_index, section.header.sh_name);
        section.name = name ? name : "";
    }
    return sections;
}

std::string build_id_in_sections(const elf_file& elf)
{
    for (const elf_section& section : elf.sections()) {
        const bool holds_notes = section.header.sh_type == SHT_NOTE && section.name.starts_with(".note");
        if (!holds_notes || section.header.sh_size > most_note_bytes)
            continue;
        std::string build_id = build_id_in_notes(elf.contents(section), elf.big_endian());
        if (!build_id.empty())
            return build_id;
    }
    return {};
}

std::string build_id_in_segments(const elf_file& elf)
{
    for (const GElf_Phdr& segment : elf.program_headers()) {
        if (segment.p_type != PT_NOTE || segment.p_filesz > most_note_bytes)
            continue;
        const Elf_Data* notes = elf_getdata_rawchunk(elf.handle(), static_cast<i64>(segment.p_offset),
                                                     static_cast<size_t>(segment.p_filesz), ELF_T_BYTE);
        std::string build_id = build_id_in_notes(bytes_of_elf_data(notes), elf.big_endian());
        if (!build_id.empty())
            return build_id;
    }
    return {};
}

} // namespace

std::optional<link_address> to_link_address(const load_segments& segments, file_offset offset)
{
    for (const load_segment& segment : segments)
        if (offset - segment.offset < segment.size)
            return segment.address + (offset - segment.offset);
    return std::nullopt;
}

std::optional<file_offset> to_file_offset(const load_segments& segments, link_address address)
{
    for (const load_segment& segment : segments)
        if (address - segment.address < segment.size)
            return segment.offset + (address - segment.address);
    return std::nullopt;
}

std::string build_id_in_notes(std::string_view notes, bool big_endian)
{
    constexpr std::string_view gnu_owner("GNU\0", 4);
    byte_reader in(notes, big_endian ? std::endian::big : std::endian::little);
    while (in.left() >= sizeof(Elf32_Nhdr)) {
        const u64 name_size = padded_note_size(in.get<u32>());
        const u64 descriptor_size = in.get<u32>();
        const u32 type = in.get<u32>();
        if (name_size + descriptor_size > in.left())
            break;
        const std::string_view owner = in.take(name_size);
        const std::string_view descriptor = in.take(descriptor_size);
        if (type == NT_GNU_BUILD_ID && owner == gnu_owner && descriptor_size <= most_build_id_bytes)
            return std::string(descriptor);
        const u64 padding = padded_note_size(descriptor_size) - descriptor_size;
        in.skip(std::min<u64>(padding, in.left())); // the last note may lack it
    }
    return {};
}

std::optional<elf_file> elf_file::read(int fd)
{
    start_libelf();
    return adopt(elf_begin(fd, ELF_C_READ, nullptr));
}

std::optional<elf_file> elf_file::map(int fd)
{
    start_libelf();
    return adopt(elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, nullptr));
}

std::optional<elf_file> elf_file::from_memory(std::string_view bytes)
{
    start_libelf();
    return adopt(elf_memory(const_cast<char*>(bytes.data()), bytes.size()));
}

std::optional<elf_file> elf_file::adopt(Elf* elf)
{
    elf_file file;
    file.elf_.reset(elf, elf_end);
    if (!elf || elf_kind(elf) != ELF_K_ELF)
        return std::nullopt;
    if (!gelf_getehdr(elf, &file.header_))
        return std::nullopt;
    file.sections_ = read_section_headers(elf);
    return file;
}

std::vector<GElf_Phdr> elf_file::program_headers() const
{
    if (header_.e_phnum > most_program_headers)
        return {};
    std::vector<GElf_Phdr> headers;
    for (int index = 0; index < header_.e_phnum; ++index) {
        GElf_Phdr header{};
        if (!gelf_getphdr(handle(), index, &header))
            break;
        headers.push_back(header);
    }
    return headers;
}

load_segments elf_file::segments() const
{
    load_segments found;
    for (const GElf_Phdr& header : program_headers())
        if (header.p_type == PT_LOAD)
            found.push_back({.offset = file_offset(header.p_offset),
                             .address = link_address(header.p_vaddr),
                             .size = header.p_filesz,
                             .executable = (header.p_flags & PF_X) != 0});
    return found;
}

std::string elf_file::build_id() const
{
    // A module has no segments, and a program may have been stripped of its section headers.
    const std::string found = build_id_in_sections(*this);
    return found.empty() ? build_id_in_segments(*this) : found;
}

const elf_section* elf_file::section(std::string_view name) const
{
    for (const elf_section& candidate : sections_)
        if (candidate.name == name)
            return &candidate;
    return nullptr;
}

const elf_section* elf_file::section_of_type(u32 type) const
{
    for (const elf_section& candidate : sections_)
        if (candidate.header.sh_type == type)
            return &candidate;
    return nullptr;
}

const elf_section* elf_file::code_section_at(link_address address) const
{
    for (const elf_section& candidate : sections_)
        if (candidate.is_code() && candidate.contains(address))
            return &candidate;
    return nullptr;
}

std::string_view elf_file::contents(const elf_section& section) const
{
    return bytes_of_elf_data(elf_rawdata(section.handle, nullptr));
}

bool elf_file::has_contents(std::string_view section_name) const
{
    const elf_section* found = section(section_name);
    return found && found->header.sh_type != SHT_NOBITS && found->header.sh_size != 0;
}

} // namespace op
