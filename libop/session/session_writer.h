#pragma once

#include "libop/config/defaults.h"
#include "libop/session/saved_files.h"
#include "libop/session/segment_writer.h"

#include <span>

namespace op {

enum class write_style : u8 {
    usual,
    /// Segments are packed, and are dropped in the end without ever being merged. That spares flash, and lets
    /// another process follow the session.
    sparing,
};

/// Adds intervals to a session, new or existing, and keeps it within a size. The caller holds the lock.
/// Segments of an earlier format stay as they are until they are merged.
class session_writer {
public:
    /// Clears away what a crash left uncommitted.
    session_writer(folder session, recording_info info, u64 max_size = default_max_size,
                   write_style style = write_style::usual);

    /// All of the intervals are on stable storage when this returns, and none counts if it throws.
    void commit(std::span<const interval> intervals);
    /// Merges old intervals, and then drops the oldest, until the session fits. Returns how many samples it
    /// dropped.
    u64 keep_within_size();

    /// False if the session is no longer that entry of `samples`, or has been emptied. A new writer is
    /// needed.
    bool is_in_place(const folder& samples, const std::string& name) const;

    // These two hold for intervals from now on.
    void describe(const recording_info& info);
    void add_note(const std::string& note);
    saved_files& saved() { return saved_; }
    u64 footprint() const;
    const manifest& contents() const { return manifest_; }

private:
    void publish(manifest next);
    void remove_unlisted_segments();
    void remove_unused_copies();
    bool merge_once();
    u64 drop_oldest_segment();

    folder session_;
    u64 max_size_;
    write_style style_;
    manifest manifest_;
    saved_files saved_;
    std::optional<segment_writer> open_; ///< the last segment, while intervals are appended to it
    u64 run_ = new_run();
    u64 next_interval_ = 0; ///< in this run
};

} // namespace op
