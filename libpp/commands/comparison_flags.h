#pragma once

#include "libpp/commands/opreport_request.h"

namespace op {

/// --compare, --significant, --fail-above and --fail-with. They write to `request`, which must outlive the
/// table.
option_table comparison_options(opreport_request& request);

/// Throws a usage error if those flags do not suit the others, or the specification.
void check_comparison_flags(const opreport_request& request, bool is_differential);

} // namespace op
