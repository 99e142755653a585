#include "libutil++/debug/split_dwarf.h"

#include "libutil++/base/bytes.h"
#include "libutil++/debug/dwarf_entries.h"
#include "libutil++/elf/elf_file.h"
#include "libutil++/os/file.h"

#include <filesystem>

namespace op {
namespace {

/// The hash table of a .dwp file's index lists the ids of its units.
bool package_has_unit(const std::string& path, u64 id)
{
    const unique_fd file = open_regular(path);
    const auto elf = file ? elf_file::map(file.get()) : std::nullopt;
    const elf_section* index = elf ? elf->section(".debug_cu_index") : nullptr;
    constexpr size_t header_size = 16;
    if (!index || elf->contents(*index).size() < header_size)
        return false;
    byte_reader in(elf->contents(*index), elf->big_endian() ? std::endian::big : std::endian::little);
    for (u32 slots = in.skip(header_size - sizeof(u32)).get<u32>(); slots != 0 && in.left() >= sizeof id;
         --slots)
        if (in.get<u64>() == id)
            return true;
    return false;
}

} // namespace

std::string split_file_name(Dwarf_Die* unit)
{
    const std::string_view name = text_attribute(unit, DW_AT_dwo_name);
    return std::string(name.empty() ? text_attribute(unit, DW_AT_GNU_dwo_name) : name);
}

std::string split_file_path(Dwarf_Die* unit)
{
    return std::filesystem::path(text_attribute(unit, DW_AT_comp_dir)) / split_file_name(unit);
}

std::optional<Dwarf_Die> contents_of_unit(Dwarf_Die* unit)
{
    if (split_file_name(unit).empty())
        return *unit;
    Dwarf_Die split{}; // libdw takes only a file with the skeleton's id
    dwarf_cu_info(unit->cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
    return split.cu ? std::optional(split) : std::nullopt;
}

std::vector<missing_debug_file> missing_split_files(Dwarf_Die* unit, const std::string& holder)
{
    using enum missing_debug_file::role;
    using enum missing_debug_file::fault;
    // These are the two places in which libdw looks.
    const std::filesystem::path beside = folder_of(absolute_path(holder));
    const std::string built = (beside / split_file_path(unit)).string();
    std::vector<missing_debug_file> missing{{split, not_found, built}};
    for (const std::string& path : {built, (beside / split_file_name(unit)).string()})
        if (path_exists(path))
            missing[0] = {split, another_build, path};

    u64 id = 0;
    dwarf_cu_info(unit->cu, nullptr, nullptr, nullptr, nullptr, &id, nullptr, nullptr);
    const std::string all = holder + ".dwp";
    const bool is_there = path_exists(all);
    missing.push_back({package,
                       !is_there                   ? not_found
                       : package_has_unit(all, id) ? unsupported
                                                   : another_build,
                       all});
    return missing;
}

} // namespace op
