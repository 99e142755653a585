#pragma once

#include "libpp/commands/opreport_request.h"

namespace op {

/// Checks the flags, reads the selected sessions and writes the report. Returns the exit status.
int run_opreport(opreport_request request);

} // namespace op
