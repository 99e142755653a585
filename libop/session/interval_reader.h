#pragma once

#include "libop/model/sample_set.h"
#include "libop/session/records.h"
#include "libutil++/os/folder.h"

#include <functional>

/// Reads a session's intervals one by one, as the collector gave them, to put them somewhere else.
namespace op {

using interval_filter = std::function<bool(const interval_record&)>;
using interval_receiver = std::function<void(const recording_info&, interval)>;

/// Passes on the intervals of one segment that `is_wanted`, in order. Each has the names that its samples
/// need, and the names of JIT code that were stored with it, which may have come late for earlier samples.
/// Memory is bounded by the segment's size. Damage is described in `damage`, and what is intact is passed on.
void read_intervals(const folder& session, const manifest& contents, const segment_entry& segment,
                    const interval_filter& is_wanted, const interval_receiver& receive, strings& damage);

/// The ids of all of a session's intervals.
interval_ids list_interval_ids(const folder& session);

} // namespace op
