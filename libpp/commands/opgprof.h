#pragma once

#include "libpp/commands/report_options.h"

namespace op {

/// Writes gmon.out for the one binary that the specification names; with --by, a file for each group. Returns
/// the exit status.
int run_opgprof(report_request request, const std::string& output_file);

} // namespace op
