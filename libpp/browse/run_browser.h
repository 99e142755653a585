#pragma once

#include "libpp/commands/opreport_request.h"

namespace op::browse {

/// opreport --browse and --top: shows the samples on the terminal until q or a signal ends it.
void run_browser(opreport_request request);

} // namespace op::browse
