#pragma once

#include "daemon/count/trace_plan.h"
#include "daemon/events/pmu_map.h"
#include "daemon/source/sampling_plan.h"

/// Plans the events off-cpu and irq-time, which are worked out from the starts and ends that the kernel
/// reports.
namespace op {

/// `name` is one of the two.
encoded_event encode_measured_time(std::string_view name);

/// Adds the streams that those of the plan's events need. `limits` gets a sentence for each thing that this
/// user or kernel cannot have. Throws if an event cannot be measured at all.
trace_plan plan_measured_times(sampling_plan& plan, const pmu_map& pmus, const std::string& machine,
                               strings& limits);

} // namespace op
