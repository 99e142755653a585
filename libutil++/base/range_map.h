#pragma once

#include "libutil++/base/address.h"

#include <cstddef>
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

    /// Ranges that overlap [start, end) only in part are cut or split.
    void erase(u64 start, u64 end)
    {
        auto entry = by_end_.upper_bound(start);
        while (entry != by_end_.end() && entry->second.start < end) {
            range& old = entry->second;
            if (old.start < start) // keep its head
                by_end_.emplace(start, range{old.start, start, old.value});
            if (old.end > end) { // keep its tail
                old.start = end;
                break;
            }
            entry = by_end_.erase(entry);
        }
    }

    /// The range that holds the address, or null.
    const range* find(u64 address) const
    {
        const auto entry = by_end_.upper_bound(address);
        const bool holds_address = entry != by_end_.end() && entry->second.start <= address;
        return holds_address ? &entry->second : nullptr;
    }

    /// The highest range, or null.
    const range* last() const { return by_end_.empty() ? nullptr : &by_end_.rbegin()->second; }

    /// Calls `visit(range)` for each range that overlaps [start, end), in ascending order.
    template <typename Visit>
    void overlapping(u64 start, u64 end, Visit visit) const
    {
        for (auto entry = by_end_.upper_bound(start); entry != by_end_.end(); ++entry) {
            if (entry->second.start >= end)
                break;
            visit(entry->second);
        }
    }

    std::size_t size() const { return by_end_.size(); }
    void clear() { by_end_.clear(); }

private:
    std::map<u64, range> by_end_;
};

} // namespace op
