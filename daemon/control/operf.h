#pragma once

#include "daemon/run/collector.h"

namespace op {

struct operf_request {
    collection_request collection; ///< its pids are those of -p
    strings command;
    bool append = false;
};

/// Profiles until the command or the processes end, or a signal comes. Returns the command's status.
int run_operf(operf_request request);

} // namespace op
