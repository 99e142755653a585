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

/// Tallies by context, slice of time and place. Additions are appended, and equal entries are summed by
/// sorting whenever the table has grown by a half. That takes less memory than hashing, and leaves the order
/// that the session format wants.
class count_table {
public:
    static constexpr u32 most_slices = 256;

    struct entry {
        u32 context;
        u32 slice; ///< of its interval; 0 in what a report has read
        u64 place; ///< the bits of a location in an image, or a stack's node
        tally amount;

        bool operator==(const entry&) const = default;
        bool is_in_group_of(const entry& other) const
        {
            return context == other.context && slice == other.slice;
        }
        bool comes_before(const entry& other) const
        {
            if (context != other.context)
                return context < other.context;
            return slice != other.slice ? slice < other.slice : place < other.place;
        }
    };

    /// `slice` must be below `most_slices`.
    void add(u32 context, u64 place, tally amount, u32 slice = 0)
    {
        if (packed_.empty())
            packed_value_ = amount.value;
        const bool fits_one_word = place >> place_bits == 0 && context >> context_bits == 0;
        if (fits_one_word && amount == tally{1, packed_value_})
            packed_.push_back((u64{context} * most_slices + slice) << place_bits | place);
        else
            entries_.push_back({context, slice, place, amount});
        if (is_due_for_summing())
            sum_equal_entries();
    }
    void add(std::vector<entry> more);
    /// Sorted by context, slice and place; no two agree in all three.
    const std::vector<entry>& entries() const
    {
        sum_equal_entries();
        return entries_;
    }
    bool empty() const { return entries_.empty() && packed_.empty(); }
    /// At least the number of entries; it does not sort.
    size_t rough_size() const { return entries_.size() + packed_.size(); }

private:
    static constexpr int place_bits = 40, slice_bits = 8, context_bits = 64 - slice_bits - place_bits;
    static_assert(most_slices == 1 << slice_bits);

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
