#pragma once

#include "libutil++/base/address.h"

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

/// Tallies by context and place. Additions are appended, and folded by sorting whenever they have made the
/// table somewhat larger: that takes less memory than hashing, and leaves the order that the session format
/// wants.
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
        if (amount == tally{1, 1} && place >> place_bits == 0 && u64{context} >> (64 - place_bits) == 0)
            packed_.push_back(u64{context} << place_bits | place);
        else
            entries_.push_back({context, place, amount});
        if (is_due())
            fold();
    }
    void add(std::vector<entry> more);
    /// Sorted by context, then place, each pair once.
    const std::vector<entry>& entries() const
    {
        fold();
        return entries_;
    }
    bool empty() const { return entries_.empty() && packed_.empty(); }
    /// An upper bound, without folding.
    size_t rough_size() const { return entries_.size() + packed_.size(); }

private:
    static constexpr int place_bits = 44;
    bool is_due() const
    {
        return entries_.size() > folded_ + folded_ / 2 + 512 || packed_.size() >= 2 * folded_ + 16384;
    }
    void unpack() const;
    void fold() const;

    mutable std::vector<u64> packed_; ///< single samples, each in one word

    mutable std::vector<entry> entries_;
    mutable size_t folded_ = 0;
};

} // namespace op
