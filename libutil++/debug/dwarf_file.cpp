#include "libutil++/debug/dwarf_file.h"

#include "libutil++/base/bytes.h"
#include "libutil++/debug/debuginfod.h"
#include "libutil++/elf/compressed_section.h"

#include <elfutils/libdwelf.h>
#include <elfutils/version.h>
#include <unistd.h>

namespace op {
namespace {

struct shared_link {
    std::string name, id;
};

/// DWARF 5's form of the link. Both files have this section, with the same checksum.
shared_link parse_debug_sup(std::string_view section)
{
    try {
        byte_reader in(section);
        const std::string name(in.skip(3).c_string());
        return {name, in.string()};
    } catch (const error&) {
        return {};
    }
}

std::string id_of_shared_file(const elf_file& elf)
{
    const elf_section* link = elf.section(".debug_sup");
    return link ? parse_debug_sup(elf.contents(*link)).id : elf.build_id();
}

strings shared_file_candidates(const shared_link& link, const std::string& holder, const strings& folders)
{
    const std::string_view name = base_name(link.name);
    strings candidates{
        link.name.starts_with('/') ? link.name : strf("{}/{}", folder_of(absolute_path(holder)), link.name),
        link.name, strf("{}/{}", folder_of(holder), name)};
    for (const std::string& place : folders)
        candidates.insert(candidates.end(),
                          {place + link.name, strf("{}/{}", place, name), place + build_id_path(link.id),
                           strf("{}/usr/lib/debug{}", place, build_id_path(link.id))});
    return candidates;
}

/// The least that libdw takes for DWARF.
unique_fd empty_dwarf_file()
{
    struct {
        Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
                                      std::endian::native == std::endian::big ? ELFDATA2MSB : ELFDATA2LSB,
                                      EV_CURRENT},
                          .e_version = EV_CURRENT,
                          .e_shoff = sizeof(Elf64_Ehdr),
                          .e_shentsize = sizeof(Elf64_Shdr),
                          .e_shnum = 3,
                          .e_shstrndx = 1};
        Elf64_Shdr sections[3]{};
        char names[16] = "\0.debug_line";
    } file;
    constexpr u64 names_at = sizeof file - sizeof file.names;
    file.sections[1] = {.sh_type = SHT_STRTAB, .sh_offset = names_at, .sh_size = sizeof file.names};
    file.sections[2] = {.sh_name = 1, .sh_type = SHT_PROGBITS, .sh_offset = names_at, .sh_size = 1};
    return temporary_file({reinterpret_cast<const char*>(&file), sizeof file});
}

} // namespace

void dwarf_file::open_dwarf::begin()
{
    elf = elf_file::map(fd.get());
    if (!elf)
        return;
#if !_ELFUTILS_PREREQ(0, 189) // which reads zstd itself
    for (const elf_section& section : elf->sections()) {
        Elf_Data* data = is_zstd_section(section) ? elf_getdata(section.handle, nullptr) : nullptr;
        if (!data)
            continue;
        std::string& bytes = expanded.emplace_back(expanded_contents(*elf, section, u64{2} << 30));
        GElf_Shdr header = section.header;
        header.sh_flags &= ~u64{SHF_COMPRESSED};
        gelf_update_shdr(section.handle, &header);
        data->d_buf = bytes.data();
        data->d_size = bytes.size();
        data->d_type = ELF_T_BYTE;
    }
#endif
    dwarf = dwarf_begin_elf(elf->handle(), DWARF_C_READ, nullptr);
}

void dwarf_file::open_module(const std::string& section_name)
{
    // libdwfl lays the sections out and applies the relocations, without which a .ko's DWARF is garbage.
    static const Dwfl_Callbacks callbacks{nullptr, [](auto...) { return -1; }, dwfl_offline_section_address,
                                          nullptr};
    module_ = dwfl_begin(&callbacks);
    Dwfl_Module* module = dwfl_report_offline(module_, "module", "module", dup(main_.fd.get()));
    dwfl_report_end(module_, nullptr, nullptr);
    Dwarf_Addr dwarf_bias = 0, elf_bias = 0;
    Dwarf* dwarf = module ? dwfl_module_getdwarf(module, &dwarf_bias) : nullptr;
    for (int i = 0; dwarf && i < dwfl_module_relocations(module); ++i) {
        GElf_Word index = 0;
        GElf_Shdr header{};
        const char* name = dwfl_module_relocation_info(module, static_cast<unsigned>(i), &index);
        if (name && name == section_name &&
            gelf_getshdr(elf_getscn(dwfl_module_getelf(module, &elf_bias), index), &header)) {
            bias_ = header.sh_addr + elf_bias - dwarf_bias;
            main_.dwarf = dwarf;
        }
    }
}

void dwarf_file::open_shared_part(const strings& folders)
{
    const char* name = nullptr;
    const void* id = nullptr;
    const ssize_t size = dwelf_dwarf_gnu_debugaltlink(main_.dwarf, &name, &id);
    const shared_link link =
        size > 0 ? shared_link{name, std::string(static_cast<const char*>(id), static_cast<size_t>(size))}
                 : parse_debug_sup(section("debug_sup"));
    if (link.id.size() < 2)
        return;
    const strings candidates = shared_file_candidates(link, path_, folders);
    missing_debug_file missing{missing_debug_file::role::shared, missing_debug_file::fault::not_found,
                               candidates[0]};
    for (size_t i = 0; i <= candidates.size() && !shared_.dwarf; ++i) {
        named_file file = i < candidates.size() ? named_file{open_regular(candidates[i]), candidates[i]}
                                                : fetch_from_debuginfod(link.id, true);
        const auto elf = file ? elf_file::read(file.fd.get()) : std::nullopt;
        if (elf && id_of_shared_file(*elf) == link.id) {
            shared_.fd = std::move(file.fd);
            shared_.begin();
            shared_part_ = {file.path, link.id};
        } else if (file) {
            missing = {missing.kind, missing_debug_file::fault::another_build, file.path};
        }
    }
    if (shared_part_.first.empty())
        missing_shared_part_ = missing;
    if (!shared_.dwarf) { // left to itself, libdw would take any file at the recorded path
        shared_.fd = empty_dwarf_file();
        shared_.begin();
    }
    dwarf_setalt(main_.dwarf, shared_.dwarf);
}

dwarf_file::dwarf_file(named_file file, const strings& folders, const std::string& module_section)
    : path_(std::move(file.path))
{
    main_.fd = std::move(file.fd);
    if (module_section.empty())
        main_.begin();
    else
        open_module(module_section);
    if (main_.dwarf)
        open_shared_part(folders);
}

dwarf_file::~dwarf_file()
{
    if (module_)
        dwfl_end(module_);
    else
        dwarf_end(main_.dwarf);
    dwarf_end(shared_.dwarf);
}

std::string_view dwarf_file::section(std::string_view name) const
{
    Elf* elf = dwarf_getelf(main_.dwarf);
    size_t names = 0;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return {};
    for (Elf_Scn* one = nullptr; (one = elf_nextscn(elf, one));) {
        GElf_Shdr header{};
        const char* own_name = gelf_getshdr(one, &header) ? elf_strptr(elf, names, header.sh_name) : nullptr;
        if (!own_name || !std::string_view(own_name).ends_with(name))
            continue;
        if (const Elf_Data* data = elf_getdata(one, nullptr); data && data->d_buf)
            return {static_cast<const char*>(data->d_buf), data->d_size};
    }
    return {};
}

} // namespace op
