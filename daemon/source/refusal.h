#pragma once

#include "daemon/source/perf_abi.h"
#include "daemon/system/system_view.h"

/// What it means when perf_event_open fails. A `refusal` is its errno.
namespace op {

/// Whether the cause is a lack of privilege.
inline bool is_denial(int refusal)
{
    return refusal == EACCES || refusal == EPERM;
}

/// Debian's, Ubuntu's and Android's kernels have levels of kernel.perf_event_paranoid above 2, at which
/// CAP_PERFMON is not enough.
bool perf_is_for_admins_only(const system_view& system);

/// The cause and the cure, to follow a text such as "cannot sample cycles: ".
std::string explain_refusal(int refusal, const perf_event_attr& attr, const event_target& target,
                            const system_view& system);

} // namespace op
