#pragma once

#include <sys/types.h>

namespace op {

/// Whether the signal was sent to the process as a whole, and none of its threads has taken it yet.
/// False if there is no such process.
bool is_signal_pending(pid_t pid, int signal);

} // namespace op
