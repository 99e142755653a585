#pragma once

#include "daemon/import/perf_header.h"

#include <functional>

namespace op {

/// A sample of one event, with its whole call chain.
struct decoded_sample {
    const sample_record& sample;
    u16 cpu_mode;
    u32 event;                   ///< the header's event that it counts for
    const record_layout& layout; ///< of the event that wrote it, which may be the leader of `event`'s group
};

/// Turns perf's sample records into samples like those of a live collector. It makes a sample of each counter
/// that a group's leader read, and fetches the callers that deferred unwinding, LBR and --off-cpu keep
/// outside the call chain.
class sample_decoder {
public:
    using receiver = std::function<void(const decoded_sample&)>;

    sample_decoder(const perf_header& header, receiver receive);

    /// Records come in order of time. `writer` is the index of the header's event that wrote the sample.
    void add_sample(const record& next, u32 writer);
    void add_deferred_call_chain(const record& next);
    /// Passes on the samples that still wait for their deferred user frames. Returns how many never got them.
    u64 finish();

private:
    /// How far the counter of a group's member has risen since the leader's last sample.
    struct counter_rise {
        u32 event;
        u64 amount;
    };
    struct waiting_sample {
        std::string body;
        u16 cpu_mode;
        u32 writer;
        std::vector<counter_rise> members;
    };
    std::vector<counter_rise> rises_of_members(const sample_record& sample, const recorded_event& leader);
    void pass_on(const sample_record& sample, u16 cpu_mode, u32 writer,
                 const std::vector<counter_rise>& members);
    u64 release_waiting(u64 cookie, std::string_view user_chain);
    void give_up_waiting();

    const perf_header& header_;
    receiver receive_;
    bool starts_mid_run_; ///< so a counter's first reading includes what it counted before the recording
    std::map<std::pair<u64, i32>, u64> last_readings_; ///< by event id and tid
    std::multimap<u64, waiting_sample> waiting_;       ///< by cookie
    u64 without_user_frames_ = 0;
};

} // namespace op
