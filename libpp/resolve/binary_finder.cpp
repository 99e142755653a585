#include "libpp/resolve/binary_finder.h"

#include "libop/session/saved_files.h"
#include "libutil++/base/error.h"
#include "libutil++/debug/debuginfod.h"
#include "libutil++/debug/expand.h"
#include "libutil++/elf/zip_archive.h"
#include "libutil++/proc/modules.h"

#include <set>

namespace op {
namespace {

/// What an ELF file offers. The members are compared in order, so the first matters most.
struct elf_contents {
    bool code = false;
    bool dwarf = false;
    bool symtab = false;

    auto operator<=>(const elf_contents&) const = default;
};

elf_contents contents_of(const elf_file& elf)
{
    return {.code = holds_code(elf),
            .dwarf = elf.has_contents(".debug_info"),
            .symtab = elf.section_of_type(SHT_SYMTAB) != nullptr};
}

bool is_relocatable(const elf_file& elf)
{
    return elf.header().e_type == ET_REL;
}

/// One search for a binary. It keeps the best of the matching files that it is shown.
class best_binary_search {
public:
    best_binary_search(const image& wanted, const search_places& places, search_result& result)
        : wanted_(wanted), places_(places), result_(result)
    {
    }

    bool has_found_code() const { return best_ && best_->code; }
    bool cannot_be_bettered() const { return has_found_code() && best_->dwarf && best_->symtab; }

    void try_path(const candidate_path& candidate)
    {
        const std::string& path = candidate.path;
        result_.searched.push_back(path);
        try {
            unique_fd fd = is_module_file(path) ? open_expanded(path) : open_file_or_member(path);
            if (!fd && errno == EACCES)
                result_.refused.push_back({path, file_fault::unreadable, errno_text()});
            try_file({std::move(fd), path}, candidate.origin);
        } catch (const error& failure) {
            result_.refused.push_back({path, file_fault::unreadable, failure.what()});
        }
    }

    void try_file(named_file file, path_origin origin)
    {
        const std::optional<elf_file> elf = file ? elf_file::map(file.fd.get()) : std::nullopt;
        if (!elf)
            return;
        const bool wants_module = wanted_.kind == image_kind::module;
        const bool is_no_better = best_ && contents_of(*elf) <= *best_;
        if (is_relocatable(*elf) != wants_module || is_no_better)
            return;

        const faulty_file verdict{file.path, fault_of(file, *elf, origin), to_hex(elf->build_id())};
        const bool is_proven = verdict.fault == file_fault::none;
        const bool user_vouches = origin == path_origin::user && is_unverifiable(wanted_);
        if (!is_proven && !user_vouches) {
            if (!is_meant_for_another_image(file.path))
                result_.refused.push_back(verdict);
            return;
        }
        best_ = contents_of(*elf);
        result_.file = std::move(file);
        result_.unverified = is_proven ? std::nullopt : std::optional(verdict);
    }

private:
    file_fault fault_of(const named_file& file, const elf_file& elf, path_origin origin) const
    {
        if (origin == path_origin::session_copy && !saved_file_is_intact(file.path, file.fd.get())) {
            warn(strf("{} is damaged: it fails its checksum, and is not used", file.path));
            return file_fault::damaged_copy;
        }
        if (is_unverifiable(wanted_))
            return compare_path_and_time(wanted_, file);
        return compare_content(wanted_, file.fd.get(), elf);
    }

    /// A file on the command line is tried for every image, and it is no news that it differs from most.
    bool is_meant_for_another_image(const std::string& path) const
    {
        const strings& named = places_.named_files;
        const bool is_named = std::find(named.begin(), named.end(), path) != named.end();
        return is_named && name_stem(path) != name_stem(wanted_.name);
    }

    const image& wanted_;
    const search_places& places_;
    search_result& result_;
    std::optional<elf_contents> best_; ///< of `result_.file`
};

bool debug_data_belongs_to(const image& wanted, const elf_file& binary, const named_file& file,
                           const elf_file& debug)
{
    // A linked file with code is an unstripped copy, which the debuglink's checksum does not cover unless the
    // debuglink names it. It is checked as any binary is.
    const bool is_unstripped_copy = debug.has_contents(".text") && !is_relocatable(debug) &&
                                    base_name(file.path) != debug_link_name(binary);
    if (is_unstripped_copy)
        return !is_unverifiable(wanted) && compare_content(wanted, file.fd.get(), debug) == file_fault::none;
    return is_debug_file_of(binary, file.fd.get());
}

/// Makes the file the result, if it is the binary's debug file.
void try_debug_file(const image& wanted, const elf_file& binary, named_file file, search_result& result)
{
    const std::optional<elf_file> debug = file ? elf_file::read(file.fd.get()) : std::nullopt;
    if (!debug)
        return;
    const elf_contents offered = contents_of(*debug);
    const bool adds_symtab = offered.symtab && !contents_of(binary).symtab;
    if (!offered.dwarf && !adds_symtab)
        return;
    if (debug_data_belongs_to(wanted, binary, file, *debug))
        result.file = std::move(file);
    else
        result.refused.push_back({file.path, file_fault::foreign_debug_file});
}

} // namespace

search_result binary_finder::find_binary(const image& wanted, const std::string& kernel_release)
{
    search_result result;
    best_binary_search search(wanted, places(), result);
    std::set<std::string> tried;
    for (const candidate_path& candidate : candidates_.of_binary(wanted, kernel_release)) {
        if (search.cannot_be_bettered())
            break;
        const bool is_new = tried.insert(absolute_path(candidate.path)).second;
        if (is_new)
            search.try_path(candidate);
    }
    if (!result.file)
        for (const std::string& path : candidates_.of_renamed_binary(wanted))
            if (!tried.contains(absolute_path(path)))
                search.try_path({path, path_origin::user});
    for (const std::string& folder : places().image_path)
        result.searched.push_back(folder + "/**");

    if (!search.has_found_code() && wanted.kind == image_kind::file && debuginfod_is_wanted()) {
        const std::string& build_id = wanted.content.build_id;
        result.searched.emplace_back("debuginfod");
        search.try_file(fetch_from_debuginfod(build_id, /*debug_file=*/false), path_origin::system);
        if (!result.file && !wanted.segments.empty())
            search.try_file(fetch_from_debuginfod(build_id, /*debug_file=*/true), path_origin::system);
    }
    return result;
}

search_result binary_finder::find_debug_file(const image& wanted, const named_file& binary)
{
    search_result result;
    const std::optional<elf_file> elf = elf_file::map(binary.fd.get());
    if (!elf)
        return result;

    std::set<std::string> tried;
    for (const std::string& path : candidates_.of_debug_file(wanted, *elf, binary.path)) {
        const bool is_new = tried.insert(path).second;
        if (!is_new)
            continue;
        result.searched.push_back(path);
        try_debug_file(wanted, *elf, {open_regular(path), path}, result);
        if (result.file)
            return result;
    }
    if (debuginfod_is_wanted()) {
        result.searched.emplace_back(debuginfod_is_available()
                                         ? "debuginfod"
                                         : "not debuginfod, since libdebuginfod cannot be loaded");
        try_debug_file(wanted, *elf, fetch_from_debuginfod(elf->build_id(), /*debug_file=*/true), result);
    }
    return result;
}

} // namespace op
