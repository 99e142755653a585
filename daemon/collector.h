#pragma once

#include "daemon/attribute/converter.h"
#include "libop/recording_info.h"

namespace op {

/// What to collect, beyond the settings.
struct collection_request {
    settings chosen;
    std::vector<probe> probes;
    bool starts_at_exec = false; ///< `chosen.pids` is a command that has not run yet
    recording_tool tool = recording_tool::oprofiled;
};

/// Live sampling, from the rings to counts in memory.
class collector {
public:
    /// Opens the events, and reads the running processes. Sampling is off. Throws if the kernel refuses.
    explicit collector(const collection_request& request, file_listener on_file_sampled = {});

    const recording_info& info() const { return info_; }
    /// Warns if the default event could not be cycles.
    void tell_of_fallback() const;
    sampler& source() { return *sampler_; }
    /// Waits for at most 40 ms, or until one of `others` is readable, and counts what has arrived.
    /// False if none of them needs a look.
    bool step(std::span<const int> others);
    size_t rough_size() { return converter_->rough_size(); }
    /// Everything up to this moment.
    finished_samples take();

private:
    void drain();
    void count_losses(bool ask_kernel);

    recording_info info_;
    std::optional<sampler> sampler_;
    std::optional<converter> converter_;
    i64 next_hotplug_check_ = 0;
    bool fell_back_ = false;
};

/// How many descriptors the collector may spend on binaries.
size_t file_budget();

/// This machine, without events or settings.
recording_info describe_machine(const system_view& system);

} // namespace op
