#include "libutil++/elf/elf_file.h"

#include "libutil++/base/bytes.h"

namespace op {
namespace {

constexpr size_t most_elf_sections = 200'000;
constexpr u64 most_note_bytes = 65536;

void start_libelf()
{
    [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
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
    byte_reader in(notes, big_endian ? std::endian::big : std::endian::little);
    while (in.left() >= 12) {
        const u64 name_size = in.get<u32>();
        const u64 size = in.get<u32>();
        const u32 type = in.get<u32>();
        if ((name_size + 3) / 4 * 4 + size > in.left())
            break;
        const std::string_view name = in.take((name_size + 3) / 4 * 4);
        const std::string_view body = in.take(std::min<u64>((size + 3) / 4 * 4, in.left()));
        if (type == NT_GNU_BUILD_ID && name == std::string_view("GNU\0", 4) && size <= 256)
            return std::string(body.substr(0, static_cast<size_t>(size)));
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
    if (!elf || elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &file.header_))
        return std::nullopt;
    size_t names = 0;
    size_t count = 0;
    if (elf_getshdrstrndx(elf, &names) != 0 || elf_getshdrnum(elf, &count) != 0 || count > most_elf_sections)
        return file;
    GElf_Shdr names_header{};
    if (!gelf_getshdr(elf_getscn(elf, names), &names_header) ||
        names_header.sh_size > most_elf_sections * 100)
        return file;
    for (size_t index = 0; index < count; ++index) {
        elf_section& section = file.sections_.emplace_back();
        section.handle = elf_getscn(elf, index);
        gelf_getshdr(section.handle, &section.header);
        const char* name = elf_strptr(elf, names, section.header.sh_name);
        section.name = name ? name : "";
    }
    return file;
}

std::vector<GElf_Phdr> elf_file::program_headers() const
{
    std::vector<GElf_Phdr> headers;
    GElf_Phdr one{};
    for (int i = 0; i < header_.e_phnum && header_.e_phnum <= 1024 && gelf_getphdr(handle(), i, &one); ++i)
        headers.push_back(one);
    return headers;
}

load_segments elf_file::segments() const
{
    load_segments found;
    for (const GElf_Phdr& p : program_headers())
        if (p.p_type == PT_LOAD)
            found.push_back(
                {file_offset(p.p_offset), link_address(p.p_vaddr), p.p_filesz, (p.p_flags & PF_X) != 0});
    return found;
}

std::string elf_file::build_id() const
{
    for (const elf_section& s : sections_)
        if (s.header.sh_type == SHT_NOTE && s.header.sh_size <= most_note_bytes &&
            s.name.starts_with(".note"))
            if (std::string id = build_id_in_notes(contents(s), big_endian()); !id.empty())
                return id;
    for (const GElf_Phdr& p : program_headers()) {
        if (p.p_type != PT_NOTE || p.p_filesz > most_note_bytes)
            continue;
        const Elf_Data* data = elf_getdata_rawchunk(handle(), static_cast<i64>(p.p_offset),
                                                    static_cast<size_t>(p.p_filesz), ELF_T_BYTE);
        if (data)
            if (std::string id =
                    build_id_in_notes({static_cast<const char*>(data->d_buf), data->d_size}, big_endian());
                !id.empty())
                return id;
    }
    return {};
}

const elf_section* elf_file::section(std::string_view name) const
{
    for (const elf_section& s : sections_)
        if (s.name == name)
            return &s;
    return nullptr;
}

const elf_section* elf_file::section_of_type(u32 type) const
{
    for (const elf_section& s : sections_)
        if (s.header.sh_type == type)
            return &s;
    return nullptr;
}

const elf_section* elf_file::code_section_at(link_address address) const
{
    for (const elf_section& s : sections_)
        if (s.is_code() && s.contains(address))
            return &s;
    return nullptr;
}

std::string_view elf_file::contents(const elf_section& section) const
{
    const Elf_Data* data = elf_rawdata(section.handle, nullptr);
    return data && data->d_buf ? std::string_view(static_cast<const char*>(data->d_buf), data->d_size)
                               : std::string_view();
}

bool elf_file::has_contents(std::string_view section_name) const
{
    const elf_section* found = section(section_name);
    return found && found->header.sh_type != SHT_NOBITS && found->header.sh_size != 0;
}

} // namespace op
