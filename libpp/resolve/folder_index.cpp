#include "libpp/resolve/folder_index.h"

#include "libop/legacy/oprofile_session.h"
#include "libutil++/elf/debug_file.h"
#include "libutil++/proc/modules.h"

namespace op {
namespace {

/// A build tree has many files that share a binary's stem and can never be the binary.
bool is_build_input(std::string_view path)
{
    constexpr std::string_view extensions[] = {".o", ".c", ".h", ".cmd", ".mod"};
    return std::any_of(std::begin(extensions), std::end(extensions),
                       [&](std::string_view extension) { return path.ends_with(extension); });
}

strings paths_under(const std::multimap<std::string, std::string>& index, const std::string& key)
{
    strings paths;
    const auto [first, last] = index.equal_range(key);
    for (auto match = first; match != last; ++match)
        paths.push_back(match->second);
    return paths;
}

} // namespace

std::string name_stem(std::string_view path)
{
    const std::string name = module_name_of(path);
    if (name.starts_with("vmlinux"))
        return "vmlinux";
    const size_t first_extension = name.find('.', 1); // a leading dot is part of the name
    return name.substr(0, first_extension);
}

const folder_index::paths_by_key& folder_index::by_stem(const std::string& folder)
{
    const auto [entry, is_new] = by_stem_.try_emplace(folder);
    if (is_new)
        for (const std::string& path : files_below(folder))
            if (!is_build_input(path))
                entry->second.emplace(name_stem(path), strf("{}/{}", folder, path));
    return entry->second;
}

strings folder_index::files_named_like(const std::string& folder, const std::string& name)
{
    return paths_under(by_stem(folder), name_stem(name));
}

strings folder_index::files_of_build(const std::string& folder, const std::string& build_id)
{
    const auto [entry, is_new] = by_build_id_.try_emplace(folder);
    if (is_new) {
        for (const auto& [stem, path] : by_stem(folder)) {
            const unique_fd file = open_regular(path);
            if (const std::optional<elf_file> elf = file ? elf_file::read(file.get()) : std::nullopt)
                entry->second.emplace(elf->build_id(), path);
        }
    }
    return paths_under(entry->second, build_id);
}

bool has_build_id_path(std::string_view build_id)
{
    return build_id.size() >= 2;
}

strings files_with_build_id(const std::string& folder, const std::string& build_id, bool with_debug_files)
{
    if (!has_build_id_path(build_id))
        return {};
    // Under /usr/lib/debug, XX/REST is the binary and XX/REST.debug its debug file. In perf's cache, XX/REST
    // is a folder that holds "elf", "vdso" or "debug".
    strings endings{"", "/elf", "/vdso"};
    if (with_debug_files)
        endings.insert(endings.end(), {".debug", "/debug"});

    const std::string absolute = absolute_path(folder);
    const std::string top = absolute.ends_with("/.build-id") ? folder_of(absolute) : folder;
    strings paths;
    for (const std::string& ending : endings) {
        std::string path = top + build_id_path(build_id, ending);
        if (path_exists(path) && !is_folder(path))
            paths.push_back(std::move(path));
    }
    return paths;
}

} // namespace op
