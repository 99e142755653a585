#pragma once

#include "libpp/browse/pages.h"
#include "libpp/sources/source_files.h"

namespace op::browse {

/// The lines of one file that are in any stack, whichever function they belong to.
struct sampled_lines {
    interner<u32> lines;
    std::vector<cost> costs;  ///< by the numbers of `lines`
    std::vector<u32> symbols; ///< likewise: a shown one that has code on the line, or else the page's
};

/// For the file of `source`, on a page about `symbol`.
sampled_lines sampled_lines_in(const page_request& request, const sampled_source& source,
                               source_finder& finder, u32 symbol);

} // namespace op::browse
