#include "libpp/sources/source_places.h"

#include "libutil++/base/bytes.h"
#include "libutil++/debug/source_path.h"

#include <filesystem>

namespace op {
namespace {

/// The path as it was given to the compiler, or else the way to it from where the compiler ran.
std::string path_from_build_folder(const source_record& record)
{
    if (const std::string prefix = record.build_folder + "/"; record.path.starts_with(prefix))
        return record.path.substr(prefix.size());
    return std::filesystem::path(record.path).lexically_relative(record.build_folder);
}

/// The path, and then what is left as one folder after another is dropped from its start.
strings tails_of(std::string_view path)
{
    strings tails;
    for (; !path.empty(); take_until(path, '/'))
        if (!path.starts_with('/') && !path.starts_with("./") && (tails.empty() || !path.starts_with("../")))
            tails.emplace_back(path);
    return tails;
}

class place_lister {
public:
    place_lister(const profile& p, const sampled_source& source, const source_search& search)
        : p_(p), source_(source), search_(search), recorded_(source.record.path),
          plain_(without_dots(recorded_)), is_absolute_(recorded_.starts_with('/'))
    {
    }

    std::vector<source_place> list()
    {
        add_rebased();
        add_under_roots();
        if (is_absolute_)
            add_recorded_path();
        add_under_search_dirs();
        if (!is_absolute_)
            add({"."}, recorded_, place_kind::whole_path, true);
        add_near_binary();
        return std::move(places_);
    }

private:
    /// One place in each folder, all of the next rank.
    void add(const strings& folders, std::string_view tail, place_kind kind, bool is_original = false)
    {
        if (tail.starts_with('/'))
            tail.remove_prefix(1);
        for (const std::string& folder : folders)
            places_.push_back({strf("{}/{}", folder, tail), kind, rank_, is_original});
        ++rank_;
    }

    void add_rebased()
    {
        for (const std::string& base : search_.base_dirs)
            for (const std::string& path : {recorded_, source_.shown, plain_})
                if (path.starts_with(base))
                    add(search_.search_dirs, path.substr(base.size()), place_kind::stated);
    }

    void add_under_roots()
    {
        // Of several archives, the one that gave the binary goes first.
        strings roots = search_.roots;
        std::stable_partition(roots.begin(), roots.end(), [&](auto& root) {
            return p_.binaries[source_.binary].opened->binary_path.starts_with(root + "/");
        });
        const place_kind kind = is_absolute_ ? place_kind::stated : place_kind::whole_path;
        for (const std::string& root : roots) {
            add({root}, own_place_in_archive(p_, source_, false), place_kind::stated);
            add({root}, own_place_in_archive(p_, source_, true), place_kind::guessed);
            add({root}, recorded_, kind);
            add({root}, mirrored_place(source_), kind);
        }
    }

    void add_recorded_path()
    {
        add({""}, recorded_, place_kind::stated, true);
        // Once the build folder is gone, nothing tells whether it was a symbolic link.
        const size_t last_climb = recorded_.rfind("/../");
        if (last_climb != std::string::npos && !is_folder(recorded_.substr(0, last_climb)))
            add({""}, plain_, place_kind::guessed, true);
    }

    void add_under_search_dirs()
    {
        for (const std::string& path : {recorded_, plain_}) {
            place_kind kind =
                path == recorded_ || !is_absolute_ ? place_kind::whole_path : place_kind::guessed;
            for (const std::string& tail : tails_of(path)) {
                add(search_.search_dirs, tail, kind);
                kind = place_kind::guessed;
            }
        }
    }

    /// A program that was not installed tends to lie in the folder where it was built, or a little below.
    void add_near_binary()
    {
        constexpr int most_levels_up = 2;
        const binary& b = p_.binaries[source_.binary];
        strings folders;
        for (const std::string& path : {b.path, b.opened->binary_path})
            if (path.find('/') != std::string::npos && !is_system_path(path))
                folders.push_back(folder_of(absolute_path(path)));
        const std::string from_build_folder = path_from_build_folder(source_.record);
        for (int level = 0; level <= most_levels_up; ++level) {
            if (!is_absolute_)
                add(folders, recorded_, level == 0 ? place_kind::whole_path : place_kind::guessed, true);
            add(folders, from_build_folder, place_kind::guessed);
            for (std::string& folder : folders)
                folder = folder_of(folder);
        }
    }

    const profile& p_;
    const sampled_source& source_;
    const source_search& search_;
    const std::string recorded_, plain_;
    const bool is_absolute_;
    std::vector<source_place> places_;
    u32 rank_ = 0;
};

} // namespace

void check_source_search(const source_search& search)
{
    if (!search.base_dirs.empty() && search.search_dirs.empty())
        fail_usage("--base-dirs needs --search-dirs; add the folder that holds the sources");
}

std::vector<source_place> places_of_source(const profile& p, const sampled_source& source,
                                           const source_search& search)
{
    return place_lister(p, source, search).list();
}

std::string mirrored_place(const sampled_source& source)
{
    return without_dots("/" + source.record.path);
}

std::string own_place_in_archive(const profile& p, const sampled_source& source, bool is_guess)
{
    byte_writer identity;
    identity.put(p.image_of(source.binary).content_key())
        .string(source.record.path)
        .string(source.record.md5)
        .put(source.record.unit.value_or(UINT64_MAX));
    return strf("/var/lib/oprofile/sources/{:016x}{}/{}", hash_bytes(identity.data),
                is_guess ? "-guessed" : "", base_name(source.record.path));
}

} // namespace op
