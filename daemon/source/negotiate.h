#pragma once

#include "daemon/source/perf_abi.h"
#include "daemon/system/system_view.h"

namespace op {

/// Opens an event, giving up what is optional, newest feature first, until the kernel accepts it.
/// `attr` becomes what was accepted. On failure the result is empty, `attr` is unchanged and errno is set.
unique_fd negotiate(perf_kernel& kernel, perf_event_attr& attr, const event_target& target);

/// Opens an accepted event again with the least skid that the PMU offers (Intel's PEBS, AMD's IBS), and
/// updates `attr`. Empty if it offers nothing better.
unique_fd open_more_precise(perf_kernel& kernel, perf_event_attr& attr, const event_target& target);

/// Whether an errno means a lack of privilege.
inline bool is_denial(int number)
{
    return number == EACCES || number == EPERM;
}

/// The cause and the cure for a failure of negotiate().
std::string explain_refusal(int number, const perf_event_attr& attr, const event_target& target,
                            const system_view& system);

} // namespace op
