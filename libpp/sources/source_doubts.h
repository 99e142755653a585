#pragma once

#include "libpp/sources/source_files.h"

namespace op {

/// Tells stderr which of the files that were found may be the wrong ones, and how to make sure. Only a
/// command that `has_base_dirs` advises that option.
void warn_about_doubts(const source_finder& finder, bool has_base_dirs);

/// The sources that were sought in vain.
struct missing_sources {
    static constexpr const char* cure = "add the folder that such a path starts from with --search-dirs";

    size_t count = 0;
    std::string example; ///< one's path, and the file that was refused for it

    std::string advice() const;
};
missing_sources sources_not_found(const source_finder& finder);

} // namespace op
