#pragma once

#include "daemon/source/perf_abi.h"
#include "daemon/system_view.h"

namespace op {

/// What an event is attached to.
struct event_target {
    int pid = -1; ///< a task, -1 for all, or a cgroup's descriptor
    int cpu = -1;
    bool is_cgroup = false;
};

/// perf_event_open, or a fake kernel: returns a descriptor, or -1 with errno set.
using event_opener = std::function<int(const perf_event_attr&, const event_target&)>;
int open_perf_event(const perf_event_attr& attr, const event_target& target);

/// Opens an event, giving up what is optional, newest feature first, until the kernel accepts it.
/// `attr` becomes what was accepted. On failure the result is empty, `attr` is unchanged and errno is set.
unique_fd negotiate(perf_event_attr& attr, const event_target& target,
                    const event_opener& open = open_perf_event);

/// The cause and the cure for a failure of negotiate().
std::string explain_refusal(int number, const perf_event_attr& attr, const event_target& target,
                            const system_view& system);

} // namespace op
