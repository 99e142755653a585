#pragma once

#include "libop/fleet/clickhouse.h"

namespace op {

/// Stores the functions of programs and libraries in the table `functions`, for SQL. A folder stands for all
/// that lie below it. Throws if a named file, or all of a folder, has no function with a name.
void store_function_names(clickhouse& server, const strings& paths);

} // namespace op
