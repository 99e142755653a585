#pragma once

#include "daemon/run/collector.h"

namespace op {

struct daemon_request {
    collection_request collection;
    bool paused = false;
    bool foreground = false;
    bool verbose = false;
};

/// Runs oprofiled. Unless it stays in the foreground, the calling process returns as soon as the daemon is
/// ready, or with its status if it fails before that.
int run_daemon(const daemon_request& request);

} // namespace op
