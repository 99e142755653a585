#pragma once

#include "daemon/events/encoded_event.h"
#include "daemon/source/mapped_ring.h"
#include "daemon/system/perf_kernel.h"

namespace op {

/// In place of an event's number: the dummy event that reports mappings, tasks and the like.
constexpr u32 side_band = UINT32_MAX;

/// One event on one CPU, with the perf ring that its records arrive in.
struct event_stream {
    u32 event = 0; ///< its index in the sampling plan, or `side_band`
    i32 cpu = 0;
    stream_role role = stream_role::samples; ///< its event's
    /// One perf event for the whole CPU, or one for each followed thread or tracepoint. All write to one
    /// ring.
    std::vector<unique_fd> descriptors;
    std::unique_ptr<mapped_ring> mapping; ///< of the first descriptor's ring
    unique_fd hook_output; ///< if it runs the sample_hook, the event by which that writes to the ring

    /// The attr of its one perf event, if its stack copies may be shortened.
    std::optional<perf_event_attr> resizable;
    unique_fd with_short_copies; ///< if open, it samples in the place of `descriptors`
    event_reading closed_totals; ///< of the earlier ones

    /// What the sampler remembers of the stream between two looks. Nothing else writes it.
    struct bookkeeping {
        u64 lost_announced = 0; ///< the sum of the LOST records so far
        u64 lost_taken = 0;     ///< the losses that have been passed on
        u64 wanted_taken = 0;   ///< the same for the two times of a counter_time
        u64 counted_taken = 0;

        // Only for the side band.
        std::optional<u64> full_since; ///< if the ring filled up, the time of the last record that fitted
        u64 lost_at_last_gap = 0;      ///< the kernel's count of losses when the ring last filled up
    } seen;

    bool is_side_band() const { return event == side_band; }
    ring& records() const { return mapping->records(); }
    /// The perf events that are enabled while sampling is on.
    std::span<const unique_fd> in_use() const
    {
        return with_short_copies ? std::span(&with_short_copies, 1) : std::span(descriptors);
    }

    /// Since the stream was opened, over all of its threads.
    event_reading read_totals(perf_kernel& kernel) const
    {
        event_reading sum = closed_totals;
        if (with_short_copies)
            sum += kernel.read(with_short_copies.get());
        for (const unique_fd& descriptor : descriptors)
            sum += kernel.read(descriptor.get());
        return sum;
    }
};

} // namespace op
