#pragma once

#include "daemon/run/collector.h"

namespace op {

/// One call of operf.
struct operf_request {
    collection_request collection; ///< its pids are those of --pid
    strings command;               ///< to launch; empty if there is none
    bool append = false;           ///< otherwise the current session becomes the previous one
    std::optional<i64> duration;   ///< in nanoseconds
};

/// Profiles until the command or the processes end, the time is up, or a signal comes.
/// Returns the command's exit status.
int run_operf(operf_request request);

} // namespace op
