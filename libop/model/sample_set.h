#pragma once

#include "libop/model/context.h"
#include "libop/model/interval_id.h"
#include "libop/model/sample_counts.h"
#include "libop/model/time_span.h"
#include "libop/model/trouble.h"
#include "libutil++/base/interner.h"

namespace op {

/// The samples of one interval, on their way into a session. Reports read sessions into loaded_samples.
struct sample_set : sample_counts {
    /// Their events are numbers in the recording's list, and their labels lack those that all of it shares.
    interner<context> contexts;
    counters trouble;

    /// Adds another set of the same recording.
    void add(const sample_set& other);
    /// The number of samples that are not idle time.
    u64 busy_total() const;
    /// A measure of memory, in table entries.
    size_t rough_size_with_contexts() const;
};

/// Folds the labels of the least sampled contexts, until the set is within the bounds of context_limiter.
void limit_contexts(sample_set& samples, bool separates_cgroups);

struct interval {
    time_span span;
    sample_set samples;
    std::vector<i64> slice_borders; ///< as in `interval_record`
    interval_ids ids;               ///< if there are none, the session's writer gives it one
};

} // namespace op
