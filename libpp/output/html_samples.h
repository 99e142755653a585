#pragma once

#include "libpp/output/html_stacks.h"

namespace op {

/// Sets the page's "nodes", "samples", "contexts", "labels" and "events", as html/data.js describes them.
void describe_samples(nlohmann::json& page, const std::vector<const profile*>& sides,
                      const html_stacks& stacks);

} // namespace op
