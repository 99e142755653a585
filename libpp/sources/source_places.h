#pragma once

#include "libpp/profile/profile.h"

namespace op {

struct source_search {
    strings search_dirs, base_dirs;
    strings roots; ///< archives and --root, under which recorded paths are tried first
};

/// Throws on options that cannot be followed.
void check_source_search(const source_search& search);

/// How much it says that a file is at some place.
enum class place_kind {
    stated,     ///< the recorded absolute path, or what --base-dirs or an archive gives for it
    whole_path, ///< all of the recorded path, from a folder that it may count from
    guessed,    ///< only a part of the path
};

struct source_place {
    std::string path;
    place_kind kind;
    u32 rank;                 ///< lower is likelier; places of one rank are equally likely
    bool is_original = false; ///< not a copy, so its time tells whether it has changed since the build
};

/// Where a sampled source may be, by rank.
std::vector<source_place> places_of_source(const profile& p, const sampled_source& source,
                                           const source_search& search);

/// In an archive: the recorded path without its dots, and never above the top.
std::string mirrored_place(const sampled_source& source);

/// In an archive: the place that is this source's alone, for one whose path does not tell it from others. A
/// file that was a guess has another, so that it is still known for one.
std::string own_place_in_archive(const profile& p, const sampled_source& source, bool is_guess);

} // namespace op
