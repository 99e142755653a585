#include "libutil++/debug/split_dwarf.h"

#include "libutil++/debug/dwarf_entries.h"
#include "libutil++/elf/elf_bytes.h"
#include "libutil++/os/file.h"

#include <filesystem>

namespace op {
namespace {

/// A package's .debug_cu_index has a header of four 32-bit words, of which the last is the number of slots in
/// a hash table. The slots follow, each with a unit's DWO id.
bool package_has_unit(const std::string& path, u64 dwo_id)
{
    constexpr size_t header_size = 4 * sizeof(u32);
    const unique_fd file = open_regular(path);
    const auto elf = file ? elf_file::map(file.get()) : std::nullopt;
    const elf_section* index = elf ? elf->section(".debug_cu_index") : nullptr;
    if (!index)
        return false;
    byte_reader in = elf_byte_reader(*elf, elf->contents(*index));
    if (in.left() < header_size)
        return false;
    const u32 slot_count = in.skip(header_size - sizeof(u32)).get<u32>();
    for (u32 slot = 0; slot < slot_count && in.left() >= sizeof dwo_id; ++slot)
        if (in.get<u64>() == dwo_id)
            return true;
    return false;
}

missing_debug_file missing_dwo_file(Dwarf_Die* unit, const std::string& skeleton_path)
{
    using enum missing_debug_file::role;
    using enum missing_debug_file::fault;
    // libdw looks in these two places, so a file in either was refused for its DWO id.
    const std::filesystem::path skeleton_folder = folder_of(absolute_path(skeleton_path));
    const std::string beside_skeleton = skeleton_folder / split_file_name(unit);
    const std::string where_built = skeleton_folder / split_file_path(unit);
    for (const std::string& path : {beside_skeleton, where_built})
        if (path_exists(path))
            return {split, another_build, path};
    return {split, not_found, where_built};
}

missing_debug_file missing_dwp_package(Dwarf_Die* unit, const std::string& skeleton_path)
{
    using enum missing_debug_file::role;
    using enum missing_debug_file::fault;
    const std::string path = skeleton_path + ".dwp";
    if (!path_exists(path))
        return {package, not_found, path};
    u64 dwo_id = 0;
    dwarf_cu_info(unit->cu, nullptr, nullptr, nullptr, nullptr, &dwo_id, nullptr, nullptr);
    // If the right package is there and was not used, this libdw cannot read packages.
    return {package, package_has_unit(path, dwo_id) ? unsupported : another_build, path};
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
    Dwarf_Die split{}; // libdw fills it in only from a file that has the skeleton's DWO id
    dwarf_cu_info(unit->cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
    return split.cu ? std::optional(split) : std::nullopt;
}

std::vector<missing_debug_file> missing_split_files(Dwarf_Die* unit, const std::string& skeleton_path)
{
    return {missing_dwo_file(unit, skeleton_path), missing_dwp_package(unit, skeleton_path)};
}

} // namespace op
