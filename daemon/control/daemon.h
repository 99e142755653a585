#pragma once

#include "daemon/run/collector.h"

namespace op {

/// One call of oprofiled.
struct daemon_request {
    collection_request collection;
    bool paused = false;     ///< sampling waits for opcontrol --start
    bool foreground = false; ///< it does not detach, and logs to stderr
    bool verbose = false;    ///< it logs its totals every ten minutes
};

/// Runs oprofiled, and returns the exit status. Unless it stays in the foreground, the calling process
/// returns as soon as the daemon is ready, or with the daemon's status if that fails first.
int run_daemon(const daemon_request& request);

} // namespace op
