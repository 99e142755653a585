#pragma once

#include "libutil++/base/address.h"

#include <map>

namespace op {

/// Disjoint half-open ranges with values. A value is copied when its range is split,
/// so it must not depend on where the range starts.
template <typename T>
class range_map {
public:
    struct range {
        u64 start, end;
        T value;
    };

    /// Replaces whatever overlaps.
    void assign(u64 start, u64 end, T value)
    {
        if (start >= end)
            return;
        erase(start, end);
        by_end_.emplace(end, range{start, end, std::move(value)});
    }

    void erase(u64 start, u64 end)
    {
        for (auto at = by_end_.upper_bound(start); at != by_end_.end() && at->second.start < end;) {
            range& old = at->second;
            if (old.start < start)
                by_end_.emplace(start, range{old.start, start, old.value});
            if (old.end > end) {
                old.start = end;
                break;
            }
            at = by_end_.erase(at);
        }
    }

    const range* find(u64 address) const
    {
        const auto at = by_end_.upper_bound(address);
        return at != by_end_.end() && at->second.start <= address ? &at->second : nullptr;
    }

    template <typename Visit>
    void overlapping(u64 start, u64 end, Visit visit) const
    {
        for (auto at = by_end_.upper_bound(start); at != by_end_.end() && at->second.start < end; ++at)
            visit(at->second);
    }

    size_t size() const { return by_end_.size(); }
    void clear() { by_end_.clear(); }

private:
    std::map<u64, range> by_end_;
};

} // namespace op
