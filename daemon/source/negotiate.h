#pragma once

#include "daemon/source/perf_abi.h"
#include "daemon/system/perf_kernel.h"

namespace op {

/// The parts of a request that only some callers can do without.
struct optional_parts {
    bool kernel_code = false; ///< of a task's event: kernel.perf_event_paranoid 2 denies it to a plain user
    bool cgroup = false;      ///< PERF_SAMPLE_CGROUP: it needs Linux 5.7 with CONFIG_CGROUP_PERF
};

struct open_result {
    unique_fd event;
    int refusal = 0;                ///< without an event, the errno of the last attempt
    bool was_denied_kernel = false; ///< the last attempt was for user code only, for lack of privilege

    explicit operator bool() const { return bool(event); }
};

/// Opens a perf event. It gives up the features that the collector can always do without, newest first, until
/// the kernel accepts the rest; and if that is not enough, those of `may_drop`.
///
/// On success `attr` becomes what was accepted. On failure it has lost only parts of `may_drop`, and can be
/// passed to explain_refusal().
open_result negotiate(perf_kernel& kernel, perf_event_attr& attr, const event_target& target,
                      optional_parts may_drop = {});

/// Opens an accepted event again with the highest precise_ip, and so the least skid, that the PMU offers
/// (Intel's PEBS, AMD's IBS). Updates `attr`. Empty if the PMU offers nothing better.
unique_fd open_more_precise(perf_kernel& kernel, perf_event_attr& attr, const event_target& target);

} // namespace op
