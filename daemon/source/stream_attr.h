#pragma once

#include "daemon/source/ring_size.h"

/// The perf_event_attr that a sampler asks for. The kernel may accept less; see negotiate(). The events start
/// disabled.
namespace op {

/// For one of the plan's events, with the code that it has on some CPU.
perf_event_attr sample_attr(const sampling_plan& plan, const encoded_event& sampled, const event_code& code,
                            const ring_size& size, const system_view& system);

/// For the event that takes no samples, and reports mappings, tasks, their names, cgroups and BPF programs.
perf_event_attr side_band_attr(const ring_size& size);

} // namespace op
