#include "libutil++/elf/elf_file.h"

#include "libutil++/elf/elf_headers.h"
#include "libutil++/elf/elf_source.h"
#include "libutil++/os/file.h"

namespace op {
namespace {

// Limits on what a damaged or hostile file can make us load.
constexpr u64 most_sections_in_memory = 200'000;
constexpr u64 most_sections_read = 65'536;
constexpr u64 name_bytes_per_section = 64; ///< on average, in a file that has the most sections
constexpr size_t longest_section_name = 1024;
constexpr size_t most_note_sections = 64;
constexpr size_t most_program_headers = 1024;
constexpr u64 most_note_bytes = 65536;
constexpr u64 most_build_id_bytes = 256;

/// A note's name and its descriptor are each padded to a multiple of four bytes.
u64 padded_note_size(u64 size)
{
    constexpr u64 alignment = 4;
    return (size + alignment - 1) / alignment * alignment;
}

std::string build_id_in_sections(const elf_file& elf)
{
    size_t tried = 0;
    for (const elf_section& section : elf.sections()) {
        const Elf64_Shdr& header = section.header;
        const bool holds_notes = header.sh_type == SHT_NOTE && section.name.starts_with(".note");
        if (!holds_notes || header.sh_size > most_note_bytes)
            continue;
        std::string id = build_id_in_notes(elf.bytes_at(header.sh_offset, header.sh_size), elf.big_endian());
        if (!id.empty() || ++tried == most_note_sections)
            return id;
    }
    return {};
}

std::string build_id_in_segments(const elf_file& elf)
{
    for (const Elf64_Phdr& header : elf.program_headers()) {
        if (header.p_type != PT_NOTE || header.p_filesz > most_note_bytes)
            continue;
        std::string id = build_id_in_notes(elf.bytes_at(header.p_offset, header.p_filesz), elf.big_endian());
        if (!id.empty())
            return id;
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

std::optional<elf_file> elf_file::read(int fd, byte_range part)
{
    struct stat status {};
    if (fstat(fd, &status) != 0)
        return std::nullopt;
    auto from = std::make_shared<source>();
    from->fd = fd;
    from->part = part;
    from->size = std::min(static_cast<u64>(status.st_size), part.size);
    return decode(std::move(from));
}

std::optional<elf_file> elf_file::from_memory(std::string_view bytes)
{
    auto from = std::make_shared<source>();
    from->memory = bytes;
    from->size = bytes.size();
    return decode(std::move(from));
}

std::optional<elf_file> elf_file::decode(std::shared_ptr<source> from)
{
    elf_file file;
    file.source_ = std::move(from);
    const u64 header_size = std::min<u64>(sizeof(Elf64_Ehdr), file.source_->size);
    const std::optional<Elf64_Ehdr> header = decode_elf_header(file.bytes_at(0, header_size));
    if (!header)
        return std::nullopt;
    file.header_ = *header;
    file.read_sections();
    return file;
}

/// Empty if the table is damaged or too long.
std::vector<Elf64_Shdr> elf_file::read_section_headers(u64 most_sections) const
{
    const size_t entry_size = section_header_size(header_);
    u64 count = header_.e_shnum;
    const bool count_is_in_first_entry = count == 0 && header_.e_shoff != 0;
    if (count_is_in_first_entry) {
        const std::string first = bytes_at(header_.e_shoff, entry_size);
        count = first.empty() ? 0 : decode_section_header(header_, first).sh_size;
    }
    if (count > most_sections)
        return {};
    const std::string table = bytes_at(header_.e_shoff, count * entry_size);
    std::vector<Elf64_Shdr> headers;
    headers.reserve(table.size() / entry_size);
    for (byte_reader in(table); !in.done();)
        headers.push_back(decode_section_header(header_, in.take(entry_size)));
    return headers;
}

void elf_file::read_sections()
{
    const u64 most_sections = source_->memory.empty() ? most_sections_read : most_sections_in_memory;
    const std::vector<Elf64_Shdr> headers = read_section_headers(most_sections);
    if (headers.empty())
        return;
    const size_t names_index = header_.e_shstrndx == SHN_XINDEX ? headers[0].sh_link : header_.e_shstrndx;
    if (names_index >= headers.size())
        return;
    const Elf64_Shdr& names_header = headers[names_index];
    if (source_->memory.empty() && names_header.sh_size > most_sections * name_bytes_per_section)
        return;
    const bool has_names =
        names_header.sh_type == SHT_STRTAB && (names_header.sh_flags & SHF_COMPRESSED) == 0;
    const std::string_view names = has_names ? contents({names_index, names_header}) : std::string_view();

    sections_.reserve(headers.size());
    for (const Elf64_Shdr& header : headers) {
        const size_t start = std::min<size_t>(header.sh_name, names.size());
        const std::string_view name = byte_reader(names.substr(start, longest_section_name)).c_string();
        sections_.push_back({sections_.size(), header, name});
    }
}

byte_range elf_file::part() const
{
    return source_->part;
}

std::vector<Elf64_Phdr> elf_file::program_headers() const
{
    if (header_.e_phnum > most_program_headers || header_.e_phoff == 0)
        return {};
    const size_t entry_size = program_header_size(header_);
    const std::string table = bytes_at(header_.e_phoff, header_.e_phnum * entry_size);
    std::vector<Elf64_Phdr> headers;
    for (byte_reader in(table); !in.done();)
        headers.push_back(decode_program_header(header_, in.take(entry_size)));
    return headers;
}

load_segments elf_file::segments() const
{
    load_segments found;
    for (const Elf64_Phdr& header : program_headers())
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

std::string elf_file::bytes_at(u64 offset, u64 size) const
{
    if (!source_->holds(offset, size))
        return {};
    if (!source_->memory.empty())
        return std::string(source_->memory.substr(static_cast<size_t>(offset), static_cast<size_t>(size)));
    std::string bytes = read_at(source_->fd, source_->part, offset, static_cast<size_t>(size));
    if (bytes.size() != size)
        return {};
    return bytes;
}

std::string_view elf_file::contents(const elf_section& section) const
{
    const u64 offset = section.header.sh_offset;
    const u64 size = section.header.sh_size;
    if (section.header.sh_type == SHT_NOBITS || !source_->holds(offset, size))
        return {};
    if (!source_->memory.empty())
        return source_->memory.substr(static_cast<size_t>(offset), static_cast<size_t>(size));
    const auto [kept, is_new] = source_->contents.try_emplace(section.index);
    if (is_new)
        kept->second = bytes_at(offset, size);
    return kept->second;
}

bool elf_file::has_contents(std::string_view section_name) const
{
    const elf_section* found = section(section_name);
    return found && found->header.sh_type != SHT_NOBITS && found->header.sh_size != 0;
}

} // namespace op
