#pragma once

#include "daemon/events/encoded_event.h"
#include "libutil++/arch/architecture.h"

namespace op {

/// Applies --weight. Each probe takes the first argN of `weights`, and each tracepoint the first that is one
/// of its fields. Throws if a weight applies to no event.
void apply_weights(const strings& weights, const architecture& kernel_cpu,
                   std::vector<encoded_event>& events);

} // namespace op
