#pragma once

#include "libop/model/interval_id.h"
#include "libop/model/time_span.h"
#include "libop/session/loaded_samples.h"

#include <functional>
#include <set>

namespace op {

/// An interval is selected if it overlaps the range.
struct time_range {
    i64 since = INT64_MIN;
    i64 until = INT64_MAX;

    bool is_everything() const { return since == INT64_MIN && until == INT64_MAX; }
    bool overlaps(const time_span& span) const { return span.end > since && span.start < until; }
};

struct read_request {
    time_range range;
    /// If set, only this run of one session's intervals, by their spans.
    std::vector<time_span> only;
    /// If set, contexts get the slot in which their slice of an interval starts. The slots are in order of
    /// time.
    std::vector<time_span> timeline;
    /// If set, the times, losses and notes of the recordings that it refuses are left out. Their samples are
    /// still read.
    std::function<bool(const recording_info&)> counts_time_of;
    bool with_stacks = true;
};

/// In the place of a list of a fleet's intervals. Both are nanoseconds.
struct fleet_times {
    i64 sampled = 0;
    double of_devices = 0;
};

/// What was read from one or several sessions.
struct session_contents {
    loaded_samples samples;
    interner<recording_info> recordings;
    time_span covered; ///< from the first start to the last end
    strings warnings;
    std::vector<std::vector<time_span>> intervals; ///< those that were read, for each session
    interval_ids ids;                              ///< of those intervals
    std::optional<fleet_times> fleet;              ///< a fleet has this, and not those two
    /// Set by a report: the numbers of the recordings whose samples it selects.
    std::set<u32> selected_recordings;

    /// For how long samples were taken. Gaps and steps of the clock do not count, and time that several
    /// sessions share, as those of a fleet do, counts once.
    i64 sampled_time() const;
    /// The same, but each device's or session's time counts.
    double device_time() const;
};

/// Adds a session's folder to `into`. Takes no lock, and starts again if the session changes meanwhile.
void read_session(const std::string& path, const read_request& request, session_contents& into);

/// The spans of the selected intervals, in the order of recording.
std::vector<time_span> list_intervals(const std::string& path, const time_range& range,
                                      strings* damage = nullptr);
/// The same for their slices. An interval that was not sliced is one.
std::vector<time_span> list_slices(const std::string& path, const time_range& range);

} // namespace op
