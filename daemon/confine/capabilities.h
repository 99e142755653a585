#pragma once

#include "daemon/confine/confinement.h"

#include <set>

#include <linux/capability.h>

// Linux 5.8 and 5.9 added these. The kernel that runs may have them although the headers do not.
#ifndef CAP_PERFMON
#define CAP_PERFMON 38
#endif
#ifndef CAP_BPF
#define CAP_BPF 39
#endif
#ifndef CAP_CHECKPOINT_RESTORE
#define CAP_CHECKPOINT_RESTORE 40
#endif

namespace op {

/// Of numbers such as CAP_PERFMON.
using capability_set = std::set<int>;

/// The facts on which the choice of capabilities depends.
struct capability_needs {
    collector_duties duties;
    bool perf_is_for_admins_only = false;
    bool reads_kernel_memory = false;
};

/// The part of `permitted` that a collector uses. doc/always-on.md lists the reasons.
capability_set capabilities_to_keep(const capability_set& permitted, const capability_needs& needs);

/// Of the calling thread. It never holds one that the kernel does not know.
capability_set permitted_capabilities();

/// Makes these the calling thread's permitted and effective sets, and empties its inheritable and ambient
/// ones. The bounding set shrinks to them too, if the thread has CAP_SETPCAP.
void keep_only_capabilities(const capability_set& kept);

} // namespace op
