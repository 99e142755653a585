#pragma once

#include "libpp/profile/profile.h"

/// The paths at which a source file is sought, and those at which oparchive stores it.
namespace op {

struct source_search {
    strings search_dirs; ///< --search-dirs
    strings base_dirs;   ///< --base-dirs: prefixes of recorded paths, which the search folders replace
    strings roots;       ///< archives and --root, under which recorded paths are tried first
};

/// Throws a usage error if the options cannot be followed.
void check_source_search(const source_search& search);

/// How strongly a path vouches for the file that is found at it.
enum class place_kind {
    stated,     ///< the recorded absolute path, or what --base-dirs or an archive makes of it
    whole_path, ///< all of the recorded path, below a folder that it may have been relative to
    guessed,    ///< only a part of the recorded path
};

struct source_place {
    std::string path;
    place_kind kind;
    u32 rank; ///< lower is likelier; places of one rank are equally likely
    /// The compiler would have read this very file and not a copy, so its mtime tells whether it was edited.
    bool is_original = false;
};

/// Where a sampled source may be, in order of rank. doc/names.md gives that order.
std::vector<source_place> places_of_source(const profile& sampled, const sampled_source& source,
                                           const source_search& search);

/// A source's usual path within an archive: the recorded path, without "." and "..".
std::string mirrored_place(const sampled_source& source);

/// A path within an archive that no other source has, for one whose recorded path is relative or shared. A
/// file that was only a guess gets a different path, so that a report from the archive can still say so.
std::string own_place_in_archive(const profile& sampled, const sampled_source& source, bool is_guess);

} // namespace op
