#pragma once

#include "libop/model/context.h"
#include "libop/model/sample_counts.h"
#include "libop/session/segment_index.h"

namespace op {

/// Where an interval's samples go.
struct interval_destination {
    sample_counts* counts = nullptr; ///< null to skip the interval
    /// Numbers a stored context, whose event is a number in the segment header's list.
    std::function<u32(const context&, u32 slice)> number_context;
    u32 last_slice = 0; ///< later ones count as this, so that 0 adds all slices up
    /// The counts keep their slices, and get the names of JIT code that were stored with the interval.
    bool is_as_recorded = false;
    bool takes_stacks = true; ///< all of a segment's destinations must agree in this
};

/// Is asked for each intact interval in order, and then once with null for all whose records are lost.
using destination_chooser = std::function<interval_destination(const interval_record*)>;

struct segment_reading {
    bool has_withheld_names = false; ///< private ones, which this user cannot read
};

/// Adds a segment's samples to the destinations that `choose` names. Damage goes to the index's list.
/// All of the segment's saved names go to `names`, or without that to the first destination.
segment_reading read_segment(const segment_index& index, const destination_chooser& choose,
                             sample_counts* names = nullptr);

/// Adds what a segment names of the JIT code in `samples`, and none of its own samples. A perf map that was
/// written late names earlier samples, but is stored with the interval in which it was read.
void read_jit_names(const segment_index& index, sample_counts& samples);

} // namespace op
