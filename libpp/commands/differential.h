#pragma once

#include "libpp/commands/opreport_request.h"

namespace op {

/// Compares two profiles, writes the report, and tells of regressions. Returns the exit status.
int write_differential_report(opreport_request request, const specification& baseline_spec,
                              const specification& new_spec);

} // namespace op
