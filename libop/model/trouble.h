#pragma once

#include "libop/model/image.h"
#include "libop/model/recording_info.h"

#include <array>

/// What went wrong during a recording, and the advice that fits the tool which made it.
namespace op {

/// Samples that are in no row, and other trouble. The values are stored in sessions.
enum class counter : u8 {
    lost_samples,
    lost_records,
    throttles,
    shed_samples,
    unstored_samples,
    filtered_samples,
    hardware_drops, ///< samples that the PMU took and could not deliver: PERF_RECORD_LOST_SAMPLES
    // Milliseconds of a job's CPU time: all that it used, and what no sample stands for, by cause.
    job_time,
    time_in_short_tasks,
    time_in_set_id_programs,
    time_in_kernel, ///< where the kernel did not allow sampling it
    time_otherwise_unsampled,
    // Samples in an interpreter: those that have their script's frames, and the others by cause.
    scripts_read,
    scripts_missed, ///< the process had not been found yet, or its frames were changing
    scripts_not_permitted,
    scripts_without_kernel_support,
    scripts_without_program, ///< this build has none, or none for that architecture
    scripts_of_unknown_version,
    scripts_at_tracepoints,
    end
};

/// How long a hardware event should have been counted, and how long it had a counter. In nanoseconds, summed
/// over CPUs.
struct counter_time {
    std::string event;
    u64 wanted = 0, counted = 0;

    bool operator==(const counter_time&) const = default;
};

struct counters {
    std::array<u64, static_cast<size_t>(counter::end)> values{};
    std::vector<counter_time> counter_times;

    u64& operator[](counter which) { return values[static_cast<size_t>(which)]; }
    const u64& operator[](counter which) const { return values[static_cast<size_t>(which)]; }
    counters& operator+=(const counters& other);
    void add(const counter_time& more);
    /// Whether any sample or record was lost.
    bool has_losses() const;
    bool has_unsampled_time() const;
    /// A sentence with cause and cure for each counter that means trouble.
    strings complaints(recording_tool tool = recording_tool::unknown) const;
};

/// Why a stack ends early, and the cure where there is one.
std::string describe(stack_end reason, const recording_info& recording);

} // namespace op
