#pragma once

#include "daemon/system/system_view.h"

namespace op {

/// The ids of all threads of the processes, sorted. A process that has ended has none.
std::vector<i32> list_threads(const std::vector<i32>& pids, const system_view& system);

/// The processes, with all their descendants that live now, except the calling process.
std::vector<i32> with_descendants(const std::vector<i32>& pids, const system_view& system);

/// Whether our ids of threads are the kernel's own, which tracepoints and their filters use.
bool is_in_initial_pid_namespace(const system_view& system);

} // namespace op
