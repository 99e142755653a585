#include "libpp/resolve/binary_finder.h"

#include "libop/legacy/oprofile_session.h"
#include "libop/session/saved_files.h"
#include "libutil++/base/error.h"
#include "libutil++/debug/debuginfod.h"
#include "libutil++/debug/expand.h"
#include "libutil++/os/process.h"
#include "libutil++/proc/modules.h"

#include <set>

namespace op {
namespace {

/// "libz.so.1.2", "libz.so.1.debug" and "libz.unstripped" are all "libz"; "snd-hda.ko.xz" is "snd_hda".
std::string lookup_name(std::string_view path)
{
    const std::string name = module_name_of(path);
    return name.starts_with("vmlinux") ? "vmlinux" : name.substr(0, name.find('.', 1));
}

int richness_of(const elf_file& elf)
{
    return (elf.has_contents(".text") || elf.sections().size() <= 1 ? 4 : 0) +
           (elf.has_contents(".debug_info") ? 2 : 0) + (elf.section_of_type(SHT_SYMTAB) ? 1 : 0);
}

/// The files that a folder keeps under a build-id. In the usual layout an entry is the binary, or ends in
/// ".debug"; in perf's cache it is a folder.
void add_by_build_id(const std::string& folder, const std::string& id, bool with_debug_files,
                     strings& candidates)
{
    if (id.size() < 2)
        return;
    strings endings{"", "/elf", "/vdso"};
    if (with_debug_files)
        endings.insert(endings.end(), {".debug", "/debug"});
    const std::string top =
        absolute_path(folder).ends_with("/.build-id") ? folder_of(absolute_path(folder)) : folder;
    for (const std::string& ending : endings)
        if (std::string path = top + build_id_path(id, ending); path_exists(path) && !is_folder(path))
            candidates.push_back(std::move(path));
}

} // namespace

const std::multimap<std::string, std::string>& binary_finder::index_of(const std::string& folder)
{
    const auto [known, fresh] = indexes_.try_emplace(folder);
    for (const std::string& path : fresh ? files_below(folder) : strings())
        if (!path.ends_with(".o") && !path.ends_with(".c") && !path.ends_with(".h") &&
            !path.ends_with(".cmd") && !path.ends_with(".mod"))
            known->second.emplace(lookup_name(path), strf("{}/{}", folder, path));
    return known->second;
}

void binary_finder::add_indexed(const std::string& folder, const std::string& name, strings& candidates)
{
    const auto [first, last] = index_of(folder).equal_range(lookup_name(name));
    for (auto at = first; at != last; ++at)
        candidates.push_back(at->second);
}

strings binary_finder::named_roots() const
{
    strings roots = places_.archives;
    if (!places_.root.empty())
        roots.push_back(places_.root);
    return roots;
}

strings binary_finder::debug_roots() const
{
    strings roots = named_roots();
    roots.emplace_back();
    return roots;
}

/// The first `explicit_count` are in places that the user named.
strings binary_finder::candidates_for(const image& wanted, const std::string& release, size_t& explicit_count)
{
    const bool has_path = wanted.name.starts_with('/') && wanted.name != kallsyms_image_name;
    const std::string name = wanted.kind == image_kind::kernel && !has_path ? "vmlinux" : wanted.name;
    strings candidates;
    const auto add_under = [&](const std::string& root) {
        if (is_vdso(wanted))
            add_by_build_id(root + "/usr/lib/debug", wanted.content.build_id, false, candidates);
        if (has_path)
            candidates.push_back(root + wanted.name);
        if (wanted.kind == image_kind::module)
            for (const char* place : {"/lib/modules", "/usr/lib/modules", "/usr/lib/debug/lib/modules"})
                add_indexed(root + place, name, candidates);
        if (wanted.kind == image_kind::kernel && !wanted.content.build_id.empty())
            for (const char* place : {"/boot/vmlinux-", "/usr/lib/debug/boot/vmlinux-"})
                candidates.push_back(strf("{}{}{}", root, place, release));
    };
    for (const std::string& root : named_roots())
        add_under(root);
    for (const std::string& archive : places_.archives)
        add_indexed(archive + other_builds_folder, name, candidates);
    for (const std::string& path : places_.named_files)
        if (!is_unverifiable(wanted) || base_name(path) == base_name(name))
            candidates.push_back(path);
    // A debug file has no file offsets, so it can stand in only where those are known or not needed.
    const bool debug_file_will_do = !wanted.segments.empty() || wanted.is_kernel_code();
    for (const std::string& folder : places_.image_path) {
        add_by_build_id(folder, wanted.content.build_id, debug_file_will_do, candidates);
        add_indexed(folder, name, candidates);
    }
    if (is_unverifiable(wanted)) // only its very name speaks for such a file
        std::erase_if(candidates, [&](auto& path) { return module_name_of(path) != module_name_of(name); });
    explicit_count = candidates.size();
    add_under("");
    for (const std::string& session : places_.sessions)
        if (std::string copy = find_saved_file(session, wanted); !copy.empty())
            candidates.push_back(std::move(copy));
    if (wanted.content.has_strong_id() && debug_file_will_do)
        for (const std::string& root : debug_roots())
            candidates.push_back(strf("{}/usr/lib/debug{}", root, build_id_path(wanted.content.build_id)));
    return candidates;
}

search_result binary_finder::find_binary(const image& wanted, const std::string& kernel_release)
{
    constexpr int richest = 7;
    search_result result;
    int best = -1;
    const auto consider = [&](named_file file, bool is_explicit) {
        const auto elf = file ? elf_file::map(file.fd.get()) : std::nullopt;
        if (!elf || richness_of(*elf) <= best ||
            (wanted.kind == image_kind::module) != (elf->header().e_type == ET_REL))
            return;
        std::string mismatch = mismatch_of(wanted, file.fd.get(), *elf), warning;
        const bool is_copy = folder_of(file.path).ends_with("/saved") && !is_explicit;
        if (is_copy && !saved_file_is_intact(file.path, file.fd.get())) {
            mismatch = "is damaged";
            warn(strf("{} is damaged: it fails its checksum, and is not used", file.path));
        } else if (is_from_oprofile(wanted) && wanted.mtime != 0 &&
                   status_of(file.fd.get()).st_mtime != wanted.mtime / second) {
            (is_explicit ? warning : mismatch) =
                "has another modification time than the file that OProfile sampled";
        } else if (is_unverifiable(wanted) && !(is_from_oprofile(wanted) && wanted.mtime != 0) &&
                   !(wanted.kind == image_kind::kernel && file.path == wanted.name)) {
            (is_explicit ? warning : mismatch) =
                "cannot be shown to be the file that was sampled, which had no build-id";
        }
        if (!mismatch.empty()) {
            if (std::find(places_.named_files.begin(), places_.named_files.end(), file.path) ==
                    places_.named_files.end() ||
                lookup_name(file.path) == lookup_name(wanted.name))
                result.refused.push_back(strf("{} {}", file.path, mismatch));
            return;
        }
        best = richness_of(*elf);
        result.warning =
            warning.empty() ? "" : strf("{} {}; it is used, since you named its place", file.path, warning);
        result.file = std::move(file);
    };
    size_t explicit_count = 0;
    const strings candidates = candidates_for(wanted, kernel_release, explicit_count);
    std::set<std::string> seen;
    for (size_t i = 0; i < candidates.size() && best < richest; ++i) {
        if (!seen.insert(absolute_path(candidates[i])).second)
            continue;
        result.searched.push_back(candidates[i]);
        try {
            unique_fd fd =
                is_module_file(candidates[i]) ? open_expanded(candidates[i]) : open_regular(candidates[i]);
            if (!fd && errno == EACCES)
                fail("{}", errno_text());
            consider({std::move(fd), candidates[i]}, i < explicit_count);
        } catch (const error& e) {
            result.refused.push_back(strf("{} cannot be read: {}", candidates[i], e.what()));
        }
    }
    for (const std::string& folder : places_.image_path)
        result.searched.push_back(folder + "/**");
    if (best < 4 && wanted.kind == image_kind::file && debuginfod_is_wanted()) {
        result.searched.emplace_back("debuginfod");
        consider(fetch_from_debuginfod(wanted.content.build_id, false), false);
        if (best < 0 && !wanted.segments.empty())
            consider(fetch_from_debuginfod(wanted.content.build_id, true), false);
    }
    return result;
}

search_result binary_finder::find_debug_file(const image& wanted, const named_file& binary)
{
    search_result result;
    const auto elf = elf_file::map(binary.fd.get());
    if (!elf)
        return result;
    strings paths{binary.path};
    for (const std::string& root : wanted.name.starts_with('/') ? debug_roots() : strings())
        paths.push_back(root + wanted.name);
    strings candidates = debug_file_candidates(*elf, paths, debug_roots());
    const std::string id = elf->build_id(), link = debug_link_name(*elf);
    for (const std::string& folder : places_.image_path) {
        add_by_build_id(folder, id, true, candidates);
        add_indexed(folder, link.empty() ? wanted.name : link, candidates);
        if (id.size() >= 2)
            add_indexed(folder, build_id_path(id), candidates);
    }
    const auto consider = [&](named_file file) {
        const auto debug = file ? elf_file::read(file.fd.get()) : std::nullopt;
        if (!debug || result.file ||
            (!debug->has_contents(".debug_info") &&
             (!debug->section_of_type(SHT_SYMTAB) || elf->section_of_type(SHT_SYMTAB))))
            return;
        // A whole binary would have been taken already, had it matched.
        if (!debug->has_contents(".text") || debug->header().e_type == ET_REL || base_name(file.path) == link
                ? is_debug_file_of(*elf, file.fd.get())
                : mismatch_of(wanted, file.fd.get(), *debug).empty() && !is_unverifiable(wanted))
            result.file = std::move(file);
        else
            result.refused.push_back(strf("{} belongs to another build", file.path));
    };
    for (const std::string& path : candidates) {
        if (result.file ||
            std::find(result.searched.begin(), result.searched.end(), path) != result.searched.end())
            continue;
        result.searched.push_back(path);
        consider({open_regular(path), path});
    }
    if (!result.file && debuginfod_is_wanted()) {
        result.searched.emplace_back(debuginfod_is_available()
                                         ? "debuginfod"
                                         : "not debuginfod, since libdebuginfod cannot be loaded");
        consider(fetch_from_debuginfod(id, true));
    }
    return result;
}

} // namespace op
