#pragma once

#include "libop/session/records.h"
#include "libpp/push/destination.h"
#include "libpp/push/sent_intervals.h"

#include <set>

namespace op {

struct push_totals {
    u64 intervals = 0, samples = 0; ///< sent
    u64 undelivered_samples = 0;    ///< that the server will never get, which has been told
};

/// Sends the intervals that a server lacks, oldest first, in bounded memory. It takes no lock on a session,
/// so the collector never waits for it.
class session_pusher {
public:
    /// Both must outlive this.
    session_pusher(push_destination& destination, sent_intervals& sent)
        : destination_(destination), sent_(sent)
    {
    }

    /// If this throws, it may be called again, and goes on after what the server has confirmed.
    void push(const strings& sessions);
    const push_totals& totals() const { return totals_; }

private:
    bool push_what_is_left(const folder& session);
    bool push_segment(const folder& session, const manifest& contents, const segment_entry& entry);
    bool is_wanted(const interval_record& record);
    void flush();

    push_destination& destination_;
    sent_intervals& sent_;
    push_totals totals_, unconfirmed_;
    interval_ids unconfirmed_ids_;
    /// Segments that hold nothing new, and need not be read while they stay as they are.
    std::set<u64> finished_segments_, finished_in_this_round_;
};

} // namespace op
