#pragma once

#include "libop/model/interval_id.h"
#include "libop/model/time_span.h"

#include <functional>
#include <set>

/// A server may hold one stretch of a collector's intervals in several forms: as they were recorded, and as
/// the session has merged them, perhaps in another way after a backup was restored. This chooses the forms
/// that count, so that each of the collector's intervals is in exactly one.
namespace op {

/// One of the ranges of a stored interval. Most have one; one that was merged across restarts has more.
struct stored_range {
    u64 interval = 0; ///< its id on the server
    interval_id range;
    time_span span;
    u64 ranges = 1; ///< how many the interval has
    u64 samples = 0;
};

struct overlap_choice {
    std::set<u64> superseded; ///< intervals that must not be counted
    /// Where merged forms cross each other, no choice holds everything once. This many samples, at most, are
    /// then in none that counts.
    u64 uncounted_samples = 0;

    bool operator==(const overlap_choice&) const = default;
};

/// Passes on all ranges of the runs in which some overlap, each once, sorted by run and start.
using range_lister = std::function<void(const std::function<void(const stored_range&)>&)>;

/// It holds one run's overlapping ranges at a time, and may list them more than once.
overlap_choice choose_among_overlaps(const range_lister& list);

} // namespace op
