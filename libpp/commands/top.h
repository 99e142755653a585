#pragma once

#include "libpp/commands/opreport_request.h"
#include "libpp/commands/report_source.h"

namespace op {

/// opreport --top: shows the latest samples on the terminal's whole screen, until q or a signal ends it.
void run_top(const opreport_request& request, report_source& source);

} // namespace op
