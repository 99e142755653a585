#pragma once

#include "daemon/source/records.h"

#include <map>
#include <tuple>

namespace op {

/// A thread that starts while events are being attached to its process may or may not inherit them, so it
/// gets events of its own as well. It and its descendants may then have an event twice. Of each thread's
/// samples in one stream, this passes only those of the perf event that gave the first.
class duplicate_filter {
public:
    /// Call it for every record.
    bool is_duplicate(const record& r, const record_layout& layout, u32 event, i32 cpu);

private:
    std::map<std::tuple<i32, u32, i32>, u64> first_ids_; ///< by thread, event and CPU
};

} // namespace op
