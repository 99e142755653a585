#pragma once

#include "libpp/sources/source_files.h"

#include <nlohmann/json.hpp>

namespace op {

/// The HTML report's source excerpts: for the frame of each hot function, the sampled lines of each file,
/// with a few lines around them. `frames` has each function's frame. Warns of sources that may be the wrong
/// version.
nlohmann::json html_source_excerpts(const profile& sampled, const std::vector<u32>& frames,
                                    const source_search& search);

} // namespace op
