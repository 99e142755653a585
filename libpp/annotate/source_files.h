#pragma once

#include "libpp/profile.h"

namespace op {

struct source_search {
    strings search_dirs, base_dirs;
    strings roots; ///< archives and --root, under which recorded paths are tried first
};

struct source_file {
    std::string path; ///< where it was found
    strings lines;    ///< bytes as they are, in any encoding, without their line ends
    i64 mtime = 0;
};

/// Tries the recorded path, and then ever shorter tails of it in each search folder, the longest tail first.
/// Only regular files of at most 64 MB are read.
std::optional<source_file> find_source(const std::string& recorded, const source_search& search,
                                       const std::string& build_id = {});

/// LF, CRLF and a lone CR each end a line, as they do for the compiler.
strings split_source_lines(std::string_view text);

} // namespace op
