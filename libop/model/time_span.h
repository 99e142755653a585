#pragma once

#include "libutil++/base/address.h"

#include <algorithm>

namespace op {

/// Wall-clock nanoseconds since 1970.
struct time_span {
    i64 start = 0, end = 0;

    bool operator==(const time_span&) const = default;
    bool empty() const { return start == 0 && end == 0; }
    i64 length() const { return end - start; }
    /// Makes it cover the other as well.
    void widen(const time_span& other)
    {
        if (empty())
            *this = other;
        else if (!other.empty())
            *this = {std::min(start, other.start), std::max(end, other.end)};
    }
};

} // namespace op
