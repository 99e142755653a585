#pragma once

#include "daemon/import/perf_header.h"

#include <functional>

namespace op {

/// Turns perf's sample records into plain samples, each of one event and with one call chain. It splits the
/// readings of a group, and finds the callers that deferred unwinding, LBR and --off-cpu keep elsewhere.
class sample_decoder {
public:
    /// `event` is the header's event that the sample counts for, and `layout` that of its record.
    using receiver =
        std::function<void(const sample_record& s, u16 cpu_mode, u32 event, const record_layout& layout)>;

    sample_decoder(const perf_header& header, receiver receive);

    /// Records come in order of time. `event` wrote the sample.
    void add_sample(const record& r, u32 event);
    void add_deferred_call_chain(const record& r);
    /// Passes on the samples that still wait for their callers. Returns how many never got them.
    u64 finish();

private:
    /// How much of an event a sample stands for.
    struct share {
        u32 event;
        u64 amount;
    };
    struct waiting_sample {
        std::string body;
        u16 cpu_mode;
        u32 event;
        std::vector<share> members;
    };
    std::vector<share> shares_of_members(const sample_record& s, const recorded_event& leader);
    void pass_on(const sample_record& s, u16 cpu_mode, u32 event, const std::vector<share>& members);
    u64 release(u64 cookie, std::string_view user_chain);

    const perf_header& header_;
    receiver receive_;
    bool starts_mid_run_;
    std::map<std::pair<u64, i32>, u64> last_readings_; ///< by id and thread
    std::multimap<u64, waiting_sample> waiting_;       ///< by cookie
    u64 without_callers_ = 0;
};

} // namespace op
