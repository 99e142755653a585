#pragma once

#include "libutil++/base/address.h"

#include <compare>
#include <vector>

namespace op {

/// Which of a collector's intervals a stored interval holds: one at first, and a range after merges. It is
/// stored with the interval, so a copy of a session has the same ids.
struct interval_id {
    u64 run = 0; ///< random, and new for each start of a collector
    u64 first = 0, last = 0;

    auto operator<=>(const interval_id&) const = default;
};

using interval_ids = std::vector<interval_id>;

/// A run that no other start of a collector has, on any machine.
u64 new_run();
/// Appends ids, and joins those that follow on from each other.
void append_ids(interval_ids& ids, const interval_ids& more);
/// Whether some interval of a collector is in both lists.
bool shares_intervals(const interval_ids& some, const interval_ids& others);
/// Whether every interval of `others` is among `some`, which append_ids() has made.
bool holds_intervals(const interval_ids& some, const interval_ids& others);

} // namespace op
