#pragma once

#include "libpp/commands/report_source.h"

namespace op {

int run_opgprof(report_request request, const std::string& output_file);

} // namespace op
