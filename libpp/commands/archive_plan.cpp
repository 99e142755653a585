#include "libpp/commands/archive_plan.h"

#include "libpp/sources/source_doubts.h"
#include "libutil++/base/error.h"
#include "libutil++/debug/dwarf_lines.h"
#include "libutil++/elf/zip_archive.h"
#include "libutil++/proc/modules.h"

#include <set>

namespace op {
namespace {

/// Whether reports need a file for this image, or else can make use of the one that was found.
bool belongs_in_archive(const image& described, const opened_image& opened)
{
    if (opened.holds_stubs)
        return false;
    if (described.kind == image_kind::file || described.kind == image_kind::module)
        return true;
    const bool file_is_optional =
        described.kind == image_kind::kernel || (is_vdso(described) && described.bytes.empty());
    return file_is_optional && !opened.binary_path.empty();
}

std::string place_of_binary(const image& described, const std::string& found_path,
                            const std::string& kernel_release)
{
    if (is_vdso(described))
        return system_debug_folder + build_id_path(described.content.build_id, "");
    if (described.name == kallsyms_image_name)
        return "/boot/vmlinux-" + kernel_release;
    if (described.kind != image_kind::module || described.name.starts_with('/'))
        return described.name;
    // Modules are sought by name, and a file that was found by build-id does not have the module's.
    const bool has_modules_name =
        is_module_file(found_path) && module_name_of(found_path) == module_name_of(described.name);
    const std::string name = has_modules_name ? std::string(base_name(found_path)) : described.name + ".ko";
    return strf("/lib/modules/{}/{}", kernel_release, name);
}

std::string place_of_debug_file(const image& described, const opened_image& opened,
                                const std::string& binary_place)
{
    // A packaged debug file may fail its debuglink's checksum, which is forgiven only below .build-id.
    const bool was_found_by_build_id = opened.debug_path.find("/.build-id/") != std::string::npos;
    if (was_found_by_build_id && described.content.has_strong_id())
        return system_debug_folder + build_id_path(described.content.build_id);

    const unique_fd file = open_file_or_member(opened.binary_path);
    const std::optional<elf_file> elf = file ? elf_file::read(file.get()) : std::nullopt;
    std::string name = elf ? debug_link_name(*elf) : "";
    if (name.empty())
        name = strf("{}.debug", base_name(binary_place));
    return strf("{}/.debug/{}", folder_of(binary_place), name);
}

/// The dwz, .dwo and .dwp files that belong to the DWARF in `dwarf_path`, which goes to `dwarf_place`.
void plan_dwarf_parts(const std::string& dwarf_path, const std::string& dwarf_place,
                      const strings& debug_roots, archive_plan& plan)
{
    unique_fd dwarf = open_file_or_member(dwarf_path);
    if (!dwarf)
        return;
    dwarf_lines lines({std::move(dwarf), dwarf_path}, debug_roots, "");
    const auto& [dwz_path, dwz_build_id] = lines.file().shared_part();
    if (!dwz_path.empty())
        plan[system_debug_folder + build_id_path(dwz_build_id)] = dwz_path;
    for (const auto& [name, dwo_path] :
         lines.split_parts()) // libdw seeks them beside the file with the DWARF
        plan[strf("{}/{}", folder_of(dwarf_place), name)] = dwo_path;
    if (path_exists(dwarf_path + ".dwp"))
        plan[dwarf_place + ".dwp"] = dwarf_path + ".dwp";
}

void plan_binary(const image& described, const opened_image& opened, const std::string& kernel_release,
                 const strings& debug_roots, archive_plan& plan)
{
    std::string place = place_of_binary(described, opened.binary_path, kernel_release);
    const bool is_taken_by_other_build = plan.contains(place) && plan[place] != opened.binary_path;
    if (is_taken_by_other_build)
        place = strf("{}/{:016x}/{}", other_builds_folder, described.content_key(), base_name(place));
    plan[place] = opened.binary_path;

    std::string dwarf_place = place;
    if (!opened.debug_path.empty()) {
        dwarf_place = place_of_debug_file(described, opened, place);
        plan[dwarf_place] = opened.debug_path;
    }
    if (described.kind != image_kind::module)
        plan_dwarf_parts(opened.lines_from, dwarf_place, debug_roots, plan);
}

} // namespace

void plan_binaries(const profile& sampled, const strings& debug_roots, archive_plan& plan)
{
    for (u32 number = 0; number < sampled.binaries.size(); ++number) {
        const binary& packed = sampled.binaries[number];
        const image& described = sampled.image_of(number);
        if (!packed.opened || !belongs_in_archive(described, *packed.opened))
            continue;
        const std::string& kernel_release = sampled.data.recordings[packed.recording].kernel_release;
        if (packed.opened->binary_path.empty())
            warn(strf("{} is left out: {}", packed.path, packed.opened->why_no_lines));
        else
            plan_binary(described, *packed.opened, kernel_release, debug_roots, plan);
    }
}

void plan_sources(const profile& sampled, const source_search& search, archive_plan& plan)
{
    source_finder finder(sampled, search);
    std::map<std::string, std::set<const source_file*>> files_by_mirrored_place;
    for (const sampled_source& source : sampled.source_files)
        files_by_mirrored_place[mirrored_place(source)].insert(finder.find(source).file);

    for (const auto& [source, match] : finder.matches()) {
        if (!match.file)
            continue;
        const std::string mirrored = mirrored_place(source);
        const bool is_contested = files_by_mirrored_place[mirrored].size() > 1;
        // A report trusts what it finds at a recorded absolute path, so a guess must not be put there.
        const bool would_seem_certain = match.is_guess() && source.record.path.starts_with('/');
        if (!is_contested && !would_seem_certain)
            plan.try_emplace(mirrored, match.file->path);
        const bool needs_own_place = is_contested || match.is_guess() || mirrored != source.record.path;
        if (needs_own_place)
            plan[own_place_in_archive(sampled, source, match.is_guess())] = match.file->path;
    }
    warn_about_doubts(finder, /*has_base_dirs=*/true);
    warn_about_missing_sources(finder);
}

} // namespace op
