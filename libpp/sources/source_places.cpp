#include "libpp/sources/source_places.h"

#include "libutil++/base/bytes.h"
#include "libutil++/debug/source_path.h"

#include <filesystem>

namespace op {
namespace {

/// The source's path relative to the folder in which the compiler ran (DW_AT_comp_dir).
std::string path_from_build_folder(const source_record& record)
{
    const std::string prefix = record.build_folder + "/";
    if (record.path.starts_with(prefix))
        return record.path.substr(prefix.size());
    return std::filesystem::path(record.path).lexically_relative(record.build_folder);
}

/// "a/b/c.h", "b/c.h" and "c.h" for "/a/b/c.h". Only the longest tail may start with "..".
strings tails_of(std::string_view path)
{
    strings tails;
    while (!path.empty()) {
        const bool repeats_next_tail = path.starts_with('/') || path.starts_with("./");
        const bool climbs_out = path.starts_with("../") && !tails.empty();
        if (!repeats_next_tail && !climbs_out)
            tails.emplace_back(path);
        take_until(path, '/');
    }
    return tails;
}

class place_lister {
public:
    place_lister(const profile& sampled, const sampled_source& source, const source_search& search)
        : profile_(sampled), source_(source), search_(search), recorded_(source.record.path),
          without_dots_(without_dots(recorded_)), is_absolute_(recorded_.starts_with('/'))
    {
    }

    std::vector<source_place> list()
    {
        add_with_base_dir_replaced();
        add_under_roots();
        if (is_absolute_)
            add_recorded_path();
        add_under_search_dirs();
        if (!is_absolute_)
            add_original({"."}, recorded_, place_kind::whole_path);
        add_near_binary();
        return std::move(places_);
    }

private:
    /// Adds FOLDER/TAIL for each folder, all with the next rank.
    void add(const strings& folders, std::string_view tail, place_kind kind, bool is_original = false)
    {
        if (tail.starts_with('/'))
            tail.remove_prefix(1);
        for (const std::string& folder : folders)
            places_.push_back({strf("{}/{}", folder, tail), kind, next_rank_, is_original});
        ++next_rank_;
    }

    void add_original(const strings& folders, std::string_view tail, place_kind kind)
    {
        add(folders, tail, kind, /*is_original=*/true);
    }

    void add_with_base_dir_replaced()
    {
        for (const std::string& base : search_.base_dirs)
            for (const std::string& path : {recorded_, source_.shown, without_dots_})
                if (path.starts_with(base))
                    add(search_.search_dirs, path.substr(base.size()), place_kind::stated);
    }

    void add_under_roots()
    {
        const auto holds_binary = [&](const std::string& root) {
            return profile_.binaries[source_.binary].opened->binary_path.starts_with(root + "/");
        };
        strings roots = search_.roots;
        std::stable_partition(roots.begin(), roots.end(), holds_binary);

        const place_kind kind = is_absolute_ ? place_kind::stated : place_kind::whole_path;
        for (const std::string& root : roots) {
            add({root}, own_place_in_archive(profile_, source_, /*is_guess=*/false), place_kind::stated);
            add({root}, own_place_in_archive(profile_, source_, /*is_guess=*/true), place_kind::guessed);
            add({root}, recorded_, kind);
            add({root}, mirrored_place(source_), kind);
        }
    }

    void add_recorded_path()
    {
        add_original({""}, recorded_, place_kind::stated);
        // "/x/build/../a.c" cannot be opened once "build" is gone. It was "/x/a.c" unless "build" was a
        // symbolic link, which nothing tells any more.
        const size_t last_dot_dot = recorded_.rfind("/../");
        if (last_dot_dot != std::string::npos && !is_folder(recorded_.substr(0, last_dot_dot)))
            add_original({""}, without_dots_, place_kind::guessed);
    }

    void add_under_search_dirs()
    {
        add_tails(recorded_, place_kind::whole_path);
        const bool dots_were_guessed = is_absolute_ && without_dots_ != recorded_;
        add_tails(without_dots_, dots_were_guessed ? place_kind::guessed : place_kind::whole_path);
    }

    void add_tails(const std::string& path, place_kind kind_of_longest)
    {
        const strings tails = tails_of(path);
        for (size_t i = 0; i < tails.size(); ++i)
            add(search_.search_dirs, tails[i], i == 0 ? kind_of_longest : place_kind::guessed);
    }

    /// A program that was not installed tends to lie in the folder where it was built, or a little below it.
    void add_near_binary()
    {
        constexpr int most_levels_up = 2;
        const binary& program = profile_.binaries[source_.binary];
        strings folders;
        for (const std::string& path : {program.path, program.opened->binary_path}) {
            const bool has_folder = path.find('/') != std::string::npos;
            if (has_folder && !is_system_path(path))
                folders.push_back(folder_of(absolute_path(path)));
        }
        // A module's build folder is the kernel's, and its own sources lie beside it.
        if (profile_.image_of(source_.binary).kind == image_kind::module)
            for (const std::string& tail : tails_of(without_dots_))
                add(folders, tail, place_kind::guessed);
        const std::string from_build_folder = path_from_build_folder(source_.record);
        for (int level = 0; level <= most_levels_up; ++level) {
            if (!is_absolute_)
                add_original(folders, recorded_, level == 0 ? place_kind::whole_path : place_kind::guessed);
            add(folders, from_build_folder, place_kind::guessed);
            for (std::string& folder : folders)
                folder = folder_of(folder);
        }
    }

    const profile& profile_;
    const sampled_source& source_;
    const source_search& search_;
    const std::string recorded_; ///< the path in the DWARF
    const std::string without_dots_;
    const bool is_absolute_;
    std::vector<source_place> places_;
    u32 next_rank_ = 0;
};

} // namespace

void check_source_search(const source_search& search)
{
    if (!search.base_dirs.empty() && search.search_dirs.empty())
        fail_usage("--base-dirs needs --search-dirs; add the folder that holds the sources");
}

std::vector<source_place> places_of_source(const profile& sampled, const sampled_source& source,
                                           const source_search& search)
{
    return place_lister(sampled, source, search).list();
}

std::string mirrored_place(const sampled_source& source)
{
    return without_dots("/" + source.record.path); // the slash keeps ".." from leaving the archive
}

std::string own_place_in_archive(const profile& sampled, const sampled_source& source, bool is_guess)
{
    // Existing archives are read by this hash, so what goes into it must never change.
    constexpr u64 not_a_main_file = UINT64_MAX;
    byte_writer identity;
    identity.put(sampled.image_of(source.binary).content_key())
        .string(source.record.path)
        .string(source.record.md5)
        .put(source.record.unit.value_or(not_a_main_file));
    return strf("/var/lib/oprofile/sources/{:016x}{}/{}", hash_bytes(identity.data),
                is_guess ? "-guessed" : "", base_name(source.record.path));
}

} // namespace op
