#pragma once

#include "libutil++/base/address.h"

#include <cstddef>
#include <vector>

namespace op {

/// Some samples of one event.
struct tally {
    u64 count = 0;
    u64 value = 0; ///< what they stand for together, in the event's unit

    tally& operator+=(const tally& other)
    {
        count += other.count;
        value += other.value;
        return *this;
    }
    bool operator==(const tally&) const = default;
};

/// Tallies by context and place. Additions are appended, and equal entries are summed by sorting whenever the
/// table has grown by a half. That takes less memory than hashing, and leaves the order that the session
/// format wants.
class count_table {
public:
    struct entry {
        u32 context;
        u64 place; ///< the bits of a location in an image, or a stack's node
        tally amount;

        bool operator==(const entry&) const = default;
        bool comes_before(const entry& other) const
        {
            return context != other.context ? context < other.context : place < other.place;
        }
    };

    void add(u32 context, u64 place, tally amount)
    {
        if (packed_.empty())
            packed_value_ = amount.value;
        const bool fits_one_word = place >> place_bits == 0 && context >> context_bits == 0;
        if (fits_one_word && amount == tally{1, packed_value_})
            packed_.push_back(u64{context} << place_bits | place);
        else
            entries_.push_back({context, place, amount});
        if (is_due_for_summing())
            sum_equal_entries();
    }
    void add(std::vector<entry> more);
    /// Sorted by context, then place, each pair once.
    const std::vector<entry>& entries() const
    {
        sum_equal_entries();
        return entries_;
    }
    bool empty() const { return entries_.empty() && packed_.empty(); }
    /// At least the number of entries; it does not sort.
    size_t rough_size() const { return entries_.size() + packed_.size(); }

private:
    static constexpr int place_bits = 44, context_bits = 64 - place_bits;

    bool is_due_for_summing() const
    {
        return entries_.size() > sorted_ + sorted_ / 2 + 512 || packed_.size() >= 2 * sorted_ + 16384;
    }
    void unpack() const;
    void sum_equal_entries() const;

    /// Single samples of one value, as an event with a fixed period gives them. Each takes one word.
    mutable std::vector<u64> packed_;
    u64 packed_value_ = 0;
    mutable std::vector<entry> entries_;
    mutable size_t sorted_ = 0; ///< how many of the first entries are sorted and distinct
};

} // namespace op
