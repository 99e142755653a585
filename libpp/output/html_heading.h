#pragma once

#include "libpp/output/report.h"

#include <nlohmann/json.hpp>

namespace op {

/// Sets the page's "sides", "comparison", "verdicts", "slots" and "start", as html/data.js describes them:
/// what was profiled, and when.
void describe_subject(nlohmann::json& page, const report& wanted);

} // namespace op
