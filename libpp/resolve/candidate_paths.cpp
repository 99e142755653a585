#include "libpp/resolve/candidate_paths.h"

#include "libop/session/saved_files.h"
#include "libpp/resolve/image_match.h"
#include "libutil++/elf/debug_file.h"
#include "libutil++/elf/zip_archive.h"
#include "libutil++/proc/modules.h"

namespace op {
namespace {

void append_paths(strings& paths, const strings& more)
{
    paths.insert(paths.end(), more.begin(), more.end());
}

/// Modules, and a kernel that was named through kallsyms, are recorded without the path of their file.
bool has_recorded_path(const image& wanted)
{
    return wanted.name.starts_with('/') && wanted.name != kallsyms_image_name;
}

std::string name_to_search_by(const image& wanted)
{
    const bool is_kernel_without_path = wanted.kind == image_kind::kernel && !has_recorded_path(wanted);
    return is_kernel_without_path ? "vmlinux" : wanted.name;
}

/// A debug file's program headers have no file offsets. So it can stand in for the binary only if the session
/// has the load segments, or for kernel code, whose offsets count from a symbol or a section.
bool debug_file_can_stand_in(const image& wanted)
{
    return !wanted.segments.empty() || wanted.is_kernel_code();
}

} // namespace

/// The usual places in a tree that mirrors a machine's root folder.
strings candidate_paths::under_root(const std::string& root, const image& wanted,
                                    const std::string& kernel_release)
{
    const std::string& build_id = wanted.content.build_id;
    strings paths;
    if (is_vdso(wanted))
        paths = files_with_build_id(root + system_debug_folder, build_id, /*with_debug_files=*/false);
    if (has_recorded_path(wanted))
        paths.push_back(root + wanted.name);
    if (wanted.kind == image_kind::module)
        for (const char* folder : {"/lib/modules", "/usr/lib/modules", "/usr/lib/debug/lib/modules"})
            append_paths(paths, index_.files_named_like(root + folder, wanted.name));
    if (wanted.kind == image_kind::kernel && !build_id.empty())
        for (const char* folder : {"/boot", "/usr/lib/debug/boot"})
            paths.push_back(strf("{}{}/vmlinux-{}", root, folder, kernel_release));
    return paths;
}

/// For a library from inside a zip archive: the same member of the archives that the user has named.
strings candidate_paths::in_copies_of_archive(const image& wanted)
{
    const std::string archive = archive_of_path(wanted.name);
    if (archive == wanted.name)
        return {};
    strings paths = places_.named_files;
    for (const std::string& folder : places_.image_path)
        append_paths(paths, index_.files_named_like(folder, archive));
    for (std::string& path : paths)
        path += wanted.name.substr(archive.size());
    return paths;
}

strings candidate_paths::named_by_user(const image& wanted, const std::string& kernel_release)
{
    const std::string name = name_to_search_by(wanted);
    strings paths;
    for (const std::string& root : places_.named_roots())
        append_paths(paths, under_root(root, wanted, kernel_release));
    for (const std::string& archive : places_.archives)
        append_paths(paths, index_.files_named_like(archive + other_builds_folder, name));
    for (const std::string& path : places_.named_files)
        if (!is_unverifiable(wanted) || base_name(path) == base_name(name))
            paths.push_back(path);
    for (const std::string& folder : places_.image_path) {
        append_paths(paths,
                     files_with_build_id(folder, wanted.content.build_id, debug_file_can_stand_in(wanted)));
        append_paths(paths, index_.files_named_like(folder, name));
    }
    append_paths(paths, in_copies_of_archive(wanted));
    // If the content cannot be checked, the name is the only evidence, so sharing its stem is not enough.
    if (is_unverifiable(wanted))
        std::erase_if(paths,
                      [&](const std::string& path) { return module_name_of(path) != module_name_of(name); });
    return paths;
}

std::vector<candidate_path> candidate_paths::of_binary(const image& wanted, const std::string& kernel_release)
{
    std::vector<candidate_path> candidates;
    for (std::string& path : named_by_user(wanted, kernel_release))
        candidates.push_back({std::move(path), path_origin::user});
    for (std::string& path : under_root("", wanted, kernel_release))
        candidates.push_back({std::move(path), path_origin::system});
    for (const std::string& session : places_.sessions) {
        std::string copy = find_saved_file(session, wanted.content_key());
        if (!copy.empty())
            candidates.push_back({std::move(copy), path_origin::session_copy});
    }
    if (wanted.content.has_strong_id() && debug_file_can_stand_in(wanted))
        for (const std::string& root : places_.all_roots())
            candidates.push_back(
                {root + system_debug_folder + build_id_path(wanted.content.build_id), path_origin::system});
    return candidates;
}

strings candidate_paths::of_renamed_binary(const image& wanted)
{
    strings paths;
    const bool comes_from_a_file = wanted.kind == image_kind::file || wanted.kind == image_kind::module;
    if (comes_from_a_file && wanted.content.has_strong_id())
        for (const std::string& folder : places_.image_path)
            append_paths(paths, index_.files_of_build(folder, wanted.content.build_id));
    return paths;
}

strings candidate_paths::of_debug_file(const image& wanted, const elf_file& binary,
                                       const std::string& binary_path)
{
    // A debuglink is followed both from where the binary was found and from where it was sampled.
    strings binary_paths{binary_path};
    if (wanted.name.starts_with('/'))
        for (const std::string& root : places_.all_roots())
            binary_paths.push_back(root + wanted.name);
    strings paths = debug_file_candidates(binary, binary_paths, places_.all_roots());

    const std::string build_id = binary.build_id();
    const std::string debuglink = debug_link_name(binary);
    for (const std::string& folder : places_.image_path) {
        append_paths(paths, files_with_build_id(folder, build_id, /*with_debug_files=*/true));
        append_paths(paths, index_.files_named_like(folder, debuglink.empty() ? wanted.name : debuglink));
        if (has_build_id_path(build_id)) // the .build-id folder may lie deeper
            append_paths(paths, index_.files_named_like(folder, build_id_path(build_id)));
    }
    return paths;
}

} // namespace op
