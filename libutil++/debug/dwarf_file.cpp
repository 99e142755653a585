#include "libutil++/debug/dwarf_file.h"

#include "libutil++/debug/debuginfod.h"
#include "libutil++/debug/dwz_file.h"
#include "libutil++/debug/libelf_access.h"
#include "libutil++/elf/compressed_section.h"
#include "libutil++/elf/elf_bytes.h"

#include <elfutils/libdwelf.h>
#include <elfutils/version.h>
#include <unistd.h>

namespace op {
namespace {

constexpr bool libdw_reads_zstd = _ELFUTILS_PREREQ(0, 189);

/// Makes libelf show each zstd-compressed section as a plain one, whose bytes are added to `storage`.
void decompress_zstd_sections(const elf_file& elf, std::deque<std::string>& storage)
{
    constexpr u64 largest_section = u64{2} << 30;
    for (const elf_section& section : elf.sections()) {
        if (!is_zstd_section(elf, section))
            continue;
        Elf_Data* data = elf_getdata(elf.handle(section), nullptr);
        if (!data)
            continue;
        std::string& bytes = storage.emplace_back(expanded_contents(elf, section, largest_section));
        GElf_Shdr header = section.header;
        header.sh_flags &= ~u64{SHF_COMPRESSED};
        gelf_update_shdr(elf.handle(section), &header);
        data->d_buf = bytes.data();
        data->d_size = bytes.size();
        data->d_type = ELF_T_BYTE;
    }
}

/// The address at which libdwfl has laid out this section of a module.
std::optional<u64> module_section_address(Dwfl_Module* module, const std::string& section_name)
{
    Dwarf_Addr elf_bias = 0;
    Elf* elf = dwfl_module_getelf(module, &elf_bias);
    std::optional<u64> address;
    for (int number = 0; number < dwfl_module_relocations(module); ++number) {
        GElf_Word section_index = 0;
        const char* name = dwfl_module_relocation_info(module, static_cast<unsigned>(number), &section_index);
        if (!name || name != section_name)
            continue;
        GElf_Shdr header{};
        if (gelf_getshdr(elf_getscn(elf, section_index), &header))
            address = header.sh_addr + elf_bias;
    }
    return address;
}

dwz_link dwz_link_of(const dwarf_file& file)
{
    const char* name = nullptr;
    const void* build_id = nullptr;
    const ssize_t build_id_size = dwelf_dwarf_gnu_debugaltlink(file.get(), &name, &build_id);
    if (build_id_size <= 0)
        return parse_debug_sup(file.section("debug_sup"));
    return {name, std::string(static_cast<const char*>(build_id), static_cast<size_t>(build_id_size))};
}

} // namespace

void dwarf_file::libdw_handle::open(unique_fd file)
{
    fd = std::move(file);
    elf = elf_file::map(fd.get());
    if (!elf)
        return;
    if (!libdw_reads_zstd)
        decompress_zstd_sections(*elf, decompressed_sections);
    dwarf = dwarf_begin_elf(elf->handle(), DWARF_C_READ, nullptr);
}

/// libdwfl lays the sections out and applies the relocations, without which a .ko's DWARF is garbage.
void dwarf_file::open_module(int fd, const std::string& section_name)
{
    constexpr auto find_no_other_file = [](auto...) { return -1; };
    static const Dwfl_Callbacks callbacks{.find_debuginfo = find_no_other_file,
                                          .section_address = dwfl_offline_section_address};
    module_session_ = dwfl_begin(&callbacks);
    Dwfl_Module* module = dwfl_report_offline(module_session_, "module", "module", dup(fd));
    dwfl_report_end(module_session_, nullptr, nullptr);
    if (!module)
        return;
    Dwarf_Addr dwarf_bias = 0;
    Dwarf* dwarf = dwfl_module_getdwarf(module, &dwarf_bias);
    if (!dwarf)
        return;
    const auto section_address = module_section_address(module, section_name);
    if (!section_address)
        return;
    bias_ = *section_address - dwarf_bias;
    main_.dwarf = dwarf;
}

void dwarf_file::open_shared_part(const strings& folders)
{
    const dwz_link link = dwz_link_of(*this);
    const bool has_link = link.id.size() >= 2; // the least that build_id_path() can use
    if (!has_link)
        return;
    const strings candidates = dwz_file_candidates(link, path_, folders);
    missing_debug_file missing{missing_debug_file::role::shared, missing_debug_file::fault::not_found,
                               candidates.front()};
    const auto try_file = [&](named_file file) {
        if (!file)
            return;
        const auto elf = elf_file::read(file.fd.get());
        if (elf && id_of_dwz_file(*elf) == link.id) {
            shared_.open(std::move(file.fd));
            shared_part_ = {file.path, link.id};
        } else {
            missing.cause = missing_debug_file::fault::another_build;
            missing.path = file.path;
        }
    };
    for (const std::string& candidate : candidates)
        if (!shared_.dwarf)
            try_file({open_regular(candidate), candidate});
    if (!shared_.dwarf)
        try_file(fetch_from_debuginfod(link.id, /*debug_file=*/true));

    const bool was_found = !shared_part_.first.empty();
    if (!was_found)
        missing_shared_part_ = missing;
    // If it is given no shared file, libdw opens whatever is at the link's path, without checking its
    // build-id.
    if (!shared_.dwarf)
        shared_.open(empty_dwarf_file());
    dwarf_setalt(main_.dwarf, shared_.dwarf);
}

dwarf_file::dwarf_file(named_file file, const strings& folders, const std::string& module_section)
    : path_(std::move(file.path))
{
    if (module_section.empty())
        main_.open(std::move(file.fd));
    else
        open_module(file.fd.get(), module_section);
    if (main_.dwarf)
        open_shared_part(folders);
}

dwarf_file::~dwarf_file()
{
    if (module_session_)
        dwfl_end(module_session_);
    else
        dwarf_end(main_.dwarf);
    dwarf_end(shared_.dwarf);
}

std::string_view dwarf_file::section(std::string_view name) const
{
    Elf* elf = dwarf_getelf(main_.dwarf);
    size_t names_index = 0;
    if (elf_getshdrstrndx(elf, &names_index) != 0)
        return {};
    for (Elf_Scn* candidate = elf_nextscn(elf, nullptr); candidate; candidate = elf_nextscn(elf, candidate)) {
        GElf_Shdr header{};
        if (!gelf_getshdr(candidate, &header))
            continue;
        const char* candidate_name = elf_strptr(elf, names_index, header.sh_name);
        if (!candidate_name || !std::string_view(candidate_name).ends_with(name))
            continue;
        const std::string_view bytes = bytes_of_elf_data(elf_getdata(candidate, nullptr));
        if (!bytes.empty())
            return bytes;
    }
    return {};
}

} // namespace op
