#pragma once

#include "libop/session/segment_encoder.h"
#include "libutil++/os/folder.h"

#include <deque>

namespace op {

/// The last intervals, compressed in memory, for a snapshot. Each is kept as a segment of its own.
class recent_history {
public:
    /// It keeps intervals that make up this much recorded time, as far as they fit into its memory.
    explicit recent_history(i64 length) : length_(length) {}

    void add(const recording_info& info, const interval& next);
    void clear();
    /// Writes them as a session into an empty folder, without syncing.
    void write_to(const folder& session, const recording_info& info) const;

private:
    struct kept_segment {
        segment_entry entry;
        std::vector<file_piece> pieces;
        size_t bytes = 0;
    };

    i64 length_;
    std::deque<kept_segment> segments_;
    i64 kept_time_ = 0;
    size_t kept_bytes_ = 0;
    u64 next_id_ = 1;
};

} // namespace op
