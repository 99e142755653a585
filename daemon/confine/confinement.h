#pragma once

namespace op {

struct collection_request;

/// What a collector does beyond sampling. Each needs further privileges.
struct collector_duties {
    bool sets_probes = false;
    bool minds_command = false; ///< it passes signals to a command that it has forked, and waits for it
    bool uses_tracepoints = false;
    bool times_waits = false;
    bool times_interrupts = false;
    bool reads_scripts = false;
};

/// All but `minds_command`. Throws if an event is malformed.
collector_duties duties_for(const collection_request& request);

/// Gives up, for good, the capabilities and system calls that such a collector does not use, and sets
/// no_new_privs. The kernel keeps all three for each thread, and new threads and processes inherit them. So
/// call this after the last fork, and before the first thread is started.
void confine_collector(const collector_duties& duties);

} // namespace op
