#pragma once

#include "daemon/remote/host_run.h"
#include "libutil++/os/options.h"

namespace op {

/// Adds --host and its companions to operf's flags, and makes the others note themselves for the board.
void add_host_flags(option_table& table, host_request& request);
/// Throws a usage error if what was given does not fit together.
void check_host_flags(const host_request& request, const operf_request& recording);

} // namespace op
