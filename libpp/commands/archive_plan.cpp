#include "libpp/commands/archive_plan.h"

#include "libpp/sources/source_doubts.h"
#include "libutil++/base/error.h"
#include "libutil++/debug/dwarf_lines.h"
#include "libutil++/proc/modules.h"

namespace op {
namespace {

void plan_debug_data(const image& described, const opened_image& opened, const std::string& place,
                     const strings& folders, archive_plan& plan)
{
    const unique_fd file = open_regular(opened.binary_path);
    const auto elf = file ? elf_file::read(file.get()) : std::nullopt;
    std::string dwarf_place = place;
    if (!opened.debug_path.empty()) {
        const std::string link = elf ? debug_link_name(*elf) : "";
        // A packaged debug file is trusted only under its build-id, so it keeps that place.
        const bool by_id =
            opened.debug_path.find("/.build-id/") != std::string::npos && described.content.has_strong_id();
        dwarf_place = by_id ? "/usr/lib/debug" + build_id_path(described.content.build_id)
                            : strf("{}/.debug/{}", folder_of(place),
                                   link.empty() ? strf("{}.debug", base_name(place)) : link);
        plan[dwarf_place] = opened.debug_path;
    }
    unique_fd dwarf = described.kind == image_kind::module ? unique_fd() : open_regular(opened.lines_from);
    if (!dwarf)
        return;
    dwarf_lines lines({std::move(dwarf), opened.lines_from}, folders, "");
    if (const auto& [path, build_id] = lines.file().shared_part(); !path.empty())
        plan["/usr/lib/debug" + build_id_path(build_id)] = path;
    for (const auto& [name, path] : lines.split_parts()) // libdw seeks them beside the file with the DWARF
        plan[strf("{}/{}", folder_of(dwarf_place), name)] = path;
    if (const std::string package = opened.lines_from + ".dwp"; path_exists(package))
        plan[dwarf_place + ".dwp"] = package;
}

std::string place_of_binary(const image& described, const std::string& found, const std::string& release)
{
    if (is_vdso(described))
        return "/usr/lib/debug" + build_id_path(described.content.build_id, "");
    if (described.name == kallsyms_image_name)
        return "/boot/vmlinux-" + release;
    if (described.kind != image_kind::module || described.name.starts_with('/'))
        return described.name;
    // A file that was found by build-id has no name by which it could be found again.
    const bool has_own_name =
        is_module_file(found) && module_name_of(found) == module_name_of(described.name);
    return strf("/lib/modules/{}/{}", release, has_own_name ? base_name(found) : described.name + ".ko");
}

} // namespace

void plan_binaries(const profile& p, const strings& folders, archive_plan& plan)
{
    for (const binary& b : p.binaries) {
        const image& described = p.data.samples.images[b.image].image;
        if (!b.opened || b.opened->holds_stubs)
            continue;
        const opened_image& opened = *b.opened;
        const bool may_do_without =
            b.kind == image_kind::kernel || (is_vdso(described) && described.bytes.empty());
        const bool has_file = b.kind == image_kind::file || b.kind == image_kind::module ||
                              (may_do_without && !opened.binary_path.empty());
        if (!has_file)
            continue;
        if (opened.binary_path.empty()) {
            warn(strf("{} is left out: {}", b.path, opened.why_no_lines));
            continue;
        }
        const std::string& release = p.data.recordings[b.recording].kernel_release;
        const std::string key = strf("{:016x}", described.content_key());
        std::string place = place_of_binary(described, opened.binary_path, release);
        if (plan.contains(place) && plan[place] != opened.binary_path) // two builds at one path
            place = strf("{}/{}/{}", other_builds_folder, key, base_name(place));
        plan[place] = opened.binary_path;
        plan_debug_data(described, opened, place, folders, plan);
    }
}

void plan_sources(const profile& p, const source_search& search, archive_plan& plan)
{
    source_finder finder(p, search);
    std::map<std::string, std::set<const source_file*>> claims; // by the place that mirrors the recorded path
    for (const sampled_source& source : p.source_files)
        claims[mirrored_place(source)].insert(finder.find(source).file);
    for (const auto& [source, match] : finder.matches()) {
        if (!match.file)
            continue;
        const std::string place = mirrored_place(source);
        const bool is_shared = claims[place].size() > 1;
        // At an absolute path a file is taken for certain, so a guess must stay away from there.
        const bool would_seem_certain = match.is_guess() && source.record.path.starts_with('/');
        if (!is_shared && !would_seem_certain)
            plan.try_emplace(place, match.file->path);
        if (is_shared || match.is_guess() || place != source.record.path)
            plan[own_place_in_archive(p, source, match.is_guess())] = match.file->path;
    }
    warn_about_doubts(finder, true);
    warn_about_missing_sources(finder);
}

} // namespace op
