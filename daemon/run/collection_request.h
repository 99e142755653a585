#pragma once

#include "libop/config/settings.h"
#include "libop/model/recording_info.h"

namespace op {

/// Stands for cycles, or for cpu-clock where there is no usable PMU.
inline constexpr std::string_view default_event_name = "default";

/// What a command asks the collector for.
struct collection_request {
    settings chosen;
    std::vector<probe> probes;   ///< resolved to files and offsets, since the collector reads no symbols
    bool starts_at_exec = false; ///< `chosen.pids` is a command that has not run yet
    recording_tool tool = recording_tool::oprofiled;
    u64 frequency = 0; ///< samples a second, for the events that have no count; 0 if it is not given
    bool expects_interpreter = false; ///< the command looks like a script or its interpreter
    /// The agent of operf --host sends each interval on, so they are never merged, and old ones can go.
    bool is_sent_on = false;
    /// From list_bpf_programs_and_links(), which a confined collector may not call. Without them, the
    /// kernel's symbols are not cached.
    std::optional<std::vector<u32>> bpf_ids;
};

/// The events to record, with those that --wall implies, and without probes. Their names are not looked up,
/// and one may be "default". Throws if one is malformed.
std::vector<event> requested_events(const collection_request& request);
/// Samples a second for the events that have no count, from -F or the preset; 0 if neither is given.
u64 frequency_of(const collection_request& request);
/// Whether the collector is to sleep for seconds at a time.
bool wakes_rarely(const collection_request& request);
/// Waiting time is always recorded with stacks.
u32 depth_of_stacks(const collection_request& request);
/// Whether stacks are to have the frames of scripts that interpreters run.
bool reads_scripts(const collection_request& request);
/// Whether a command such as "python3 job.py" seems to start an interpreter at once.
bool looks_like_script(const strings& command);
/// A clock gets a fixed period. For any other event the kernel varies the period.
void set_frequency(event& sampled, u64 frequency);

} // namespace op
