#pragma once

#include "daemon/control/ocount.h"
#include "daemon/source/counter_set.h"
#include "libutil++/os/output.h"

namespace op {

/// Prints and flushes one round of ocount's counts, as a table or, with --brief-format, as comma-separated
/// values. `duration` is the round's length.
void print_counts(const count_request& request, const std::vector<count_row>& rows, i64 duration,
                  output& out);

} // namespace op
