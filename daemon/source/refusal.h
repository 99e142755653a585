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

/// The cause and the cure, to follow a text such as "cannot sample cycles: ".
std::string explain_refusal(int refusal, const perf_event_attr& attr, const event_target& target,
                            const system_view& system);

} // namespace op
