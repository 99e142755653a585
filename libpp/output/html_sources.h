#pragma once

#include "libpp/output/html_stacks.h"
#include "libpp/sources/source_files.h"

namespace op {

/// Sets the page's "frames" and "files", as html/data.js describes them. A file has the lines that are in
/// stacks, and those around them. Warns of the first side's sources that may be the wrong version.
void describe_frames(nlohmann::json& page, const std::vector<const profile*>& sides,
                     const html_stacks& stacks, const source_search& search);

} // namespace op
