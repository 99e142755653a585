#pragma once

#include "daemon/count/converter.h"
#include "daemon/run/collection_plan.h"
#include "daemon/run/job_account.h"
#include "daemon/run/period_guard.h"
#include "daemon/system/file_call.h"
#include "daemon/track/running_binaries.h"
#include "libop/model/recording_info.h"

namespace op {

/// Live sampling, from the perf rings to counts in memory. One thread uses it: the one that drains the rings.
class collector {
public:
    /// Opens the events, and reads the running processes. Sampling is off. Throws if the kernel refuses.
    explicit collector(const collection_request& request, file_listener on_file_sampled = {});

    const recording_info& info() const { return info_; }
    /// Warns if the default event could not be cycles, or some CPUs lack an event.
    void tell_of_limits() const;
    /// How many descriptors it may spend on binaries.
    size_t file_budget() const { return file_budget_; }
    /// Starts or pauses sampling.
    void enable(bool on);
    /// Waits for at most 40 ms, or longer if it wakes_rarely(), or until one of `others` is readable. Then it
    /// counts what has arrived. False if none of them needs a look.
    bool step(std::span<const int> others);
    size_t rough_size() { return converter_->rough_size(); }
    /// Whether every process that was chosen has ended, with all that it started.
    bool targets_ended();
    /// Everything up to this moment.
    finished_samples take(bool is_last = false);
    /// The same for the last time. It closes the events and files, so that the session has descriptors to be
    /// written with. `usage` is that of a command which has ended.
    finished_samples take_last(std::optional<cpu_usage> usage);

private:
    void describe_recording(const collection_request& request, const sampling_plan& plan);
    void seek_wait_stacks(i64 longest);
    void find_targets(const collection_request& request, const system_view& system);
    bool is_in_a_hurry() const;
    void drain();
    void count_losses(bool ask_kernel);

    file_patience patience_;
    int longest_wait_in_ms_;
    std::optional<i64> pass_start_; ///< monotonic; nothing before the first pass
    recording_info info_;
    std::optional<sampler> sampler_;
    std::optional<running_binaries> binaries_;
    std::optional<converter> converter_;
    std::optional<job_account> account_;
    std::optional<period_guard> period_guard_;
    size_t file_budget_ = 0;
    u64 lost_samples_ = 0;
    i64 next_slow_check_ = 0;
    i64 enabled_at_ = 0, next_seek_ = 0;
    i64 awaits_interpreter_until_ = 0; ///< for a command that looks like a script
    bool is_enabled_ = false;
    bool times_interrupts_ = false;
    strings limits_; ///< for tell_of_limits()
};

/// This machine, without events or settings.
recording_info describe_machine(const system_view& system);

} // namespace op
