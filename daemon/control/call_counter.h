#pragma once

#include "daemon/control/ocount.h"
#include "daemon/run/collector.h"
#include "daemon/source/counter_set.h"

namespace op {

/// Counts the hits of ocount's uprobes. They cannot be in a counter_set: a uprobe must not be inherited by
/// new tasks, and a count for a whole CPU would include other processes. So each hit is taken as a sample.
/// Only the main thread uses it.
class call_counter {
public:
    /// `pids` are the request's processes, or that of its command. `request` must outlive this object.
    call_counter(const count_request& request, const std::vector<i32>& pids);

    /// Call it all the time. It returns after a moment, or when one of the descriptors `others` is readable.
    void step(std::span<const int> others) { collector_.step(others); }
    /// The calls since the last time, with at least one row for each probe. Warns if some were lost.
    std::vector<count_row> take();

private:
    const count_request& request_;
    collector collector_;
};

} // namespace op
