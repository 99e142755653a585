#pragma once

#include "daemon/run/collector.h"
#include "libop/session/session_dir.h"

namespace op {

/// One call of operf.
struct operf_request {
    collection_request collection; ///< its pids are those of --pid
    strings command;               ///< to launch; empty if there is none
    bool append = false;           ///< otherwise the current session becomes the previous one
    std::optional<i64> duration;   ///< in nanoseconds
    /// The agent of operf --host has started it. It leaves the totals to the host, and ends at a hangup.
    bool is_for_agent = false;
};

/// Profiles until the command or the processes end, the time is up, or a signal comes.
/// Returns the command's exit status.
int run_operf(operf_request request);

/// Tells the totals and any trouble, and writes the same to samples/operf.log.
void report_operf_totals(u64 samples, const counters& trouble, const session_dir& session);

} // namespace op
