#pragma once

#include "libutil++/base/text.h"

namespace op {

/// Where distributions install separate debug files.
inline constexpr const char* system_debug_folder = "/usr/lib/debug";

/// In an archive: where a binary goes if another build already has its path.
inline constexpr const char* other_builds_folder = "/var/lib/oprofile/builds";

/// Where binaries and debug files are sought, besides at their recorded paths.
struct search_places {
    strings archives;    ///< from archive: terms
    std::string root;    ///< --root, the sysroot; may be empty
    strings image_path;  ///< --image-path; searched recursively
    strings sessions;    ///< for the copies of binaries that they hold
    strings named_files; ///< files that stand on the command line

    /// The trees that mirror another machine's root folder: the archives, then the sysroot.
    strings named_roots() const
    {
        strings roots = archives;
        if (!root.empty())
            roots.push_back(root);
        return roots;
    }

    /// The named roots, then this machine's own, which is the empty prefix.
    strings all_roots() const
    {
        strings roots = named_roots();
        roots.emplace_back();
        return roots;
    }
};

} // namespace op
