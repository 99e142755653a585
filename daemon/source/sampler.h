#pragma once

#include "daemon/source/copy_sizer.h"
#include "daemon/source/duplicate_filter.h"
#include "daemon/source/stack_allowance.h"
#include "daemon/source/stream_set.h"
#include "libop/model/trouble.h"

namespace op {

/// Where a record came from.
struct record_origin {
    const record_layout& layout;
    u32 event;   ///< its index among the recording's events; meaningless unless the record is a sample
    double fill; ///< how full its perf ring is, from 0 to 1; always 0 without stack copies
    stream_role role = stream_role::samples;
};

/// The source of live records. It passes on the records of all perf rings in order of time, and accounts for
/// those that the kernel lost. stream_set says which perf events stand behind it.
///
/// Only the collector's main thread uses it.
class sampler {
public:
    /// Side-band records are collected from now on, and samples after enable(). Throws if the kernel refuses.
    sampler(sampling_plan plan, pmu_map pmus);

    /// As the kernel accepted them: a plain user's events may have lost kernel code.
    const std::vector<encoded_event>& events() const { return streams_.plan().events; }
    /// Whether records of every process arrive, and not only those of the chosen ones.
    bool sees_all_tasks() const { return streams_.sees_all_tasks(); }
    /// A sentence for each hardware event that some of the sampled CPUs lack.
    strings gaps() const { return streams_.gaps(); }
    /// Whether samples carry stack copies. An old kernel has none, whatever the plan says.
    bool copies_stacks() const;
    /// Whether the records' times are CLOCK_MONOTONIC, as they are from Linux 4.1 on.
    bool has_monotonic_clock() const { return streams_.rings().front()->layout().monotonic_clock; }

    /// Starts or pauses sampling. The side band goes on during a pause.
    void enable(bool on);
    bool is_enabled() const { return streams_.is_enabled(); }
    /// Returns when a ring needs draining, one of the descriptors `others` is readable, or the time is up.
    /// The result is false if none of `others` can be readable.
    bool wait(std::span<const int> others, int milliseconds);
    /// Call after each drain, with what its samples have needed.
    void fit_copies_to(const stack_need& need);

    /// How full the fullest ring is right now, from 0 to 1. With a role, only its rings count.
    double highest_fill(std::optional<stream_role> role = std::nullopt) const;

    using record_receiver = std::function<void(const record&, const record_origin&)>;
    /// Gets the time, on the records' clock, at which a gap in the side band has ended.
    using gap_receiver = std::function<void(u64)>;
    /// Passes on the records that have arrived, except LOST records of samples and of the side band.
    /// `on_gap` is called at the point among
    /// them from which side-band records are missing.
    void drain(const record_receiver& receive, const gap_receiver& on_gap);

    /// Whether every task that was followed has ended. Always false if sees_all_tasks().
    bool targets_ended() const { return !sees_all_tasks() && !streams_.poller().has_live_tasks(); }
    /// Reopens the events of CPUs that have come online. Call it now and then.
    void follow_hotplug() { streams_.follow_hotplug(); }
    // See stream_set for these four.
    void prepare_hook() { streams_.prepare_hook(); }
    bool has_hook() const { return streams_.has_hook(); }
    sample_hook* hook_all_samples() { return streams_.hook_all_samples(); }
    std::vector<unique_fd> open_uninherited_events(i32 thread) const
    {
        return streams_.open_uninherited_events(thread);
    }

    struct losses {
        u64 samples = 0;
        u64 records = 0;       ///< of the side band
        u64 trace_records = 0; ///< of the role `kernel_trace`
    };
    /// Since the last call. With `ask_kernel`, which costs a system call for each perf event, it also finds
    /// the losses that no LOST record has announced yet.
    losses take_losses(bool ask_kernel);
    /// For each hardware event, how long it had a counter since the last call.
    std::vector<counter_time> take_counter_times();
    /// Since the start, over all CPUs and tasks.
    event_reading totals_of(u32 event) const;

private:
    event_reading totals_of(const event_stream& stream) const;
    u64 wanted_time_of(const event_stream& stream, const event_reading& totals) const;
    void estimate_clock_offset();
    std::vector<u64> note_full_side_band_rings();
    bool may_have_lost_more(event_stream& stream) const;
    bool is_duplicate(const record& r, const event_stream& stream);
    void end_gap(event_stream& stream, const gap_receiver& on_gap);

    stream_set streams_;
    duplicate_filter duplicates_;
    stack_allowance wait_stacks_;
    std::optional<copy_sizer> copy_sizer_; ///< if the size of the stack copies may change
    std::optional<i64> clock_offset_;      ///< the records' clock minus CLOCK_MONOTONIC, where the two differ
};

} // namespace op
