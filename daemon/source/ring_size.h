#pragma once

#include "daemon/source/sampling_plan.h"

namespace op {

/// The size of a perf ring, and how the collector learns that it needs draining.
struct ring_size {
    size_t data_bytes = 0; ///< a power of two
    /// If set, the ring wakes nobody, and must be drained at least this often. Otherwise it wakes the
    /// collector when it is a quarter full.
    std::optional<int> drain_milliseconds;

    /// For perf_event_attr::wakeup_watermark.
    u32 wakeup_watermark() const;
};

// `halvings` shrinks a ring, for where the limit on locked memory does not allow the full size.

ring_size sample_ring_size(const sampling_plan& plan, const encoded_event& sampled, unsigned halvings);
ring_size side_band_ring_size(const sampling_plan& plan, unsigned halvings);

} // namespace op
