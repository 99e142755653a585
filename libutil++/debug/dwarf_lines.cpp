#include "libutil++/debug/dwarf_lines.h"

#include "libutil++/debug/debuginfod.h"
#include "libutil++/elf/compressed_section.h"
#include "libutil++/format.h"

#include <filesystem>

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/version.h>
#include <unistd.h>

namespace op {
namespace {

/// Code that the linker discarded keeps its DWARF, at address 0 or -1.
template <typename Visit>
void for_each_live_range(Dwarf_Die* die, bool zero_is_real, Visit visit)
{
    Dwarf_Addr base = 0, start = 0, end = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (start > 1 || zero_is_real)
            visit(start, end);
}

u64 number_attribute(Dwarf_Die* die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

std::string function_name_of(Dwarf_Die* die)
{
    Dwarf_Attribute attribute;
    for (const unsigned name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name})
        if (const char* text = dwarf_formstring(dwarf_attr_integrate(die, name, &attribute)))
            return text;
    return "(inlined function without a name)";
}

} // namespace

void dwarf_lines::open_dwarf::begin()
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

void dwarf_lines::open_module(const std::string& section)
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
        if (name && name == section &&
            gelf_getshdr(elf_getscn(dwfl_module_getelf(module, &elf_bias), index), &header)) {
            bias_ = header.sh_addr + elf_bias - dwarf_bias;
            main_.dwarf = dwarf;
        }
    }
}

void dwarf_lines::open_shared_part(const std::string& path, const strings& folders)
{
    const char* name = nullptr;
    const void* id = nullptr;
    const ssize_t size = dwelf_dwarf_gnu_debugaltlink(main_.dwarf, &name, &id);
    if (size <= 1)
        return;
    const std::string build_id(static_cast<const char*>(id), static_cast<size_t>(size));
    strings candidates{name, strf("{}/{}", folder_of(absolute_path(path)), name),
                       strf("{}/{}", folder_of(path), base_name(name))};
    for (const std::string& place : folders)
        candidates.insert(candidates.end(), {place + name, strf("{}/{}", place, base_name(name)),
                                             strf("{}/usr/lib/debug{}", place, build_id_path(build_id))});
    for (size_t i = 0; i <= candidates.size() && !shared_.dwarf; ++i) {
        named_file file = i < candidates.size() ? named_file{open_regular(candidates[i]), candidates[i]}
                                                : fetch_from_debuginfod(build_id, true);
        if (const auto elf = file ? elf_file::read(file.fd.get()) : std::nullopt;
            elf && elf->build_id() == build_id) {
            shared_.fd = std::move(file.fd);
            shared_.begin();
            shared_part_ = {file.path, build_id};
        }
    }
    if (shared_.dwarf)
        dwarf_setalt(main_.dwarf, shared_.dwarf);
}

dwarf_lines::dwarf_lines(named_file file, const strings& folders, const std::string& module_section)
{
    main_.fd = std::move(file.fd);
    if (module_section.empty())
        main_.begin();
    else
        open_module(module_section);
    if (!main_.dwarf)
        return;
    open_shared_part(file.path, folders);
    // Each unit is asked for its ranges, since clang writes no .debug_aranges.
    Dwarf_Die die;
    u8 type = 0;
    for (Dwarf_CU* cu = nullptr; dwarf_get_units(main_.dwarf, cu, &cu, nullptr, &type, &die, nullptr) == 0;) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        unit& u = units_.emplace_back(unit{die, die});
        for_each_live_range(&die, module_ != nullptr,
                            [&](u64 start, u64 end) { unit_at_.assign(start, end, &u); });
    }
}

dwarf_lines::~dwarf_lines()
{
    if (module_)
        dwfl_end(module_);
    else
        dwarf_end(main_.dwarf);
    dwarf_end(shared_.dwarf);
}

void dwarf_lines::index_calls(unit& u, Dwarf_Die* scope, i32 parent, int depth)
{
    constexpr int deepest_scope = 1000;
    Dwarf_Die die;
    for (int more = depth < deepest_scope ? dwarf_child(scope, &die) : 1; more == 0;
         more = dwarf_siblingof(&die, &die)) {
        const int tag = dwarf_tag(&die);
        i32 inner = parent;
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
            inner = tag == DW_TAG_subprogram ? -1 : static_cast<i32>(u.calls.size());
            bool is_live = false;
            for_each_live_range(&die, module_ != nullptr, [&](u64 start, u64 end) {
                u.call_at.assign(start, end, inner);
                is_live = true;
            });
            if (inner >= 0)
                u.calls.push_back({die, parent});
            if (!is_live && (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges)) &&
                inner < 0)
                continue;
        }
        index_calls(u, &die, inner, depth + 1);
    }
}

const std::string& dwarf_lines::path_in(unit& u, const char* name)
{
    const auto [known, fresh] = u.paths.try_emplace(name);
    if (fresh && name) {
        Dwarf_Attribute attribute;
        const char* folder = dwarf_formstring(dwarf_attr(&u.die, DW_AT_comp_dir, &attribute));
        const bool is_joined = !folder || std::string_view(name).starts_with(strf("{}/", folder));
        known->second = (is_joined ? std::filesystem::path(name) : std::filesystem::path(folder) / name)
                            .lexically_normal();
    }
    return known->second;
}

std::map<std::string, std::string> dwarf_lines::split_parts()
{
    std::map<std::string, std::string> parts;
    Dwarf_Attribute attribute;
    for (unit& u : units_)
        for (const unsigned kind : {DW_AT_dwo_name, DW_AT_GNU_dwo_name})
            if (const char* name = dwarf_formstring(dwarf_attr(&u.die, kind, &attribute));
                name && name[0] != '/' && std::string_view(name).ends_with(".dwo"))
                parts[name] = path_in(u, name);
    return parts;
}

line_program dwarf_lines::read_lines_of(unit& u) const
{
    Elf* elf = dwarf_getelf(main_.dwarf);
    size_t names = 0;
    if (elf_getshdrstrndx(elf, &names) != 0 || dwarf_getsrcfiles(&u.die, &u.files, nullptr) != 0)
        return {};
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header{};
        const char* name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : nullptr;
        if (!name || !std::string_view(name).ends_with("debug_line"))
            continue;
        const Elf_Data* data = elf_getdata(section, nullptr); // as libdw expanded and relocated it
        const u64 start = number_attribute(&u.die, DW_AT_stmt_list);
        const auto order =
            elf_getident(elf, nullptr)[EI_DATA] == ELFDATA2MSB ? std::endian::big : std::endian::little;
        if (data && data->d_buf && start < data->d_size)
            return {byte_reader({static_cast<const char*>(data->d_buf), data->d_size}, order).skip(start),
                    module_ != nullptr};
    }
    return {};
}

std::vector<source_frame> dwarf_lines::find(link_address address, bool with_inlines)
{
    const u64 at = address.value + bias_;
    const auto* range = unit_at_.find(at);
    if (!range)
        return {};
    unit& u = *range->value;
    if (!u.lines)
        u.lines = read_lines_of(u);
    const auto row = u.lines->find(at);
    if (!row)
        return {};
    std::vector<source_frame> frames{
        {"", {path_in(u, dwarf_filesrc(u.files, row->file, nullptr, nullptr)), row->line}}};
    if (!with_inlines)
        return frames;
    if (!std::exchange(u.indexed, true)) {
        Dwarf_Die split{};
        if (dwarf_cu_info(u.die.cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr) == 0 &&
            split.cu)
            u.contents = split;
        index_calls(u, &u.contents, -1, 0);
    }

    const auto* call = u.call_at.find(at);
    for (i32 index = call ? call->value : -1; index >= 0;
         index = u.calls[static_cast<size_t>(index)].parent) {
        Dwarf_Die* die = &u.calls[static_cast<size_t>(index)].die;
        frames.back().function = function_name_of(die);
        const char* file = dwarf_filesrc(u.files, static_cast<size_t>(number_attribute(die, DW_AT_call_file)),
                                         nullptr, nullptr);
        frames.push_back({"", {path_in(u, file), static_cast<u32>(number_attribute(die, DW_AT_call_line))}});
    }
    return frames;
}

} // namespace op
