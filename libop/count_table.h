#pragma once

#include "libutil++/address.h"

#include <cstddef>
#include <vector>

namespace op {

struct tally {
    u64 count = 0;
    u64 weight = 0; ///< the sum of periods for a weighted event, otherwise equal to `count`

    tally& operator+=(const tally& other)
    {
        count += other.count;
        weight += other.weight;
        return *this;
    }
    bool operator==(const tally&) const = default;
};

/// Tallies by context and place. Additions are appended, and folded by sorting whenever the table has grown
/// by a quarter: that takes less memory than hashing, and leaves the order that the session format wants.
class count_table {
public:
    struct entry {
        u32 context;
        u64 place; ///< an offset in an image, or a stack's node
        tally amount;

        bool operator==(const entry&) const = default;
    };

    void add(u32 context, u64 place, tally amount)
    {
        entries_.push_back({context, place, amount});
        if (entries_.size() > folded_ + folded_ / 4 + 512)
            fold();
    }
    /// Sorted by context, then place, each pair once.
    const std::vector<entry>& entries() const
    {
        fold();
        return entries_;
    }
    bool empty() const { return entries_.empty(); }
    /// An upper bound, without folding.
    size_t rough_size() const { return entries_.size(); }

private:
    void fold() const;

    mutable std::vector<entry> entries_;
    mutable size_t folded_ = 0;
};

} // namespace op
