#pragma once

#include "libpp/commands/opreport_request.h"
#include "libpp/commands/report_source.h"

namespace op {

/// opreport --interval and --follow: writes a report for each period of the clock, or without --interval for
/// each interval of the session. With --follow it goes on until a signal comes or --until has passed.
void write_periodic_reports(const opreport_request& request, report_source& source);

} // namespace op
