#pragma once

#include "libutil++/base/address.h"

#include <bit>
#include <vector>

namespace op {

/// A set of numbers below a limit, in little more than a bit for each. It tells a member's rank, which is how
/// many members are below it.
class ranked_set {
public:
    explicit ranked_set(size_t limit) : words_(limit / word_bits + 1) {}

    void insert(u32 number) { words_[number / word_bits] |= bit_of(number); }
    bool contains(u32 number) const { return (words_[number / word_bits] & bit_of(number)) != 0; }

    /// Call once, between the last insert() and the first rank_of().
    void finish()
    {
        u32 members = 0;
        members_before_.reserve(words_.size());
        for (const u64 word : words_) {
            members_before_.push_back(members);
            members += static_cast<u32>(std::popcount(word));
        }
    }
    u32 rank_of(u32 number) const
    {
        const u64 lower_members = words_[number / word_bits] & (bit_of(number) - 1);
        return members_before_[number / word_bits] + static_cast<u32>(std::popcount(lower_members));
    }

private:
    static constexpr u32 word_bits = 64;
    static u64 bit_of(u32 number) { return u64{1} << number % word_bits; }

    std::vector<u64> words_;
    std::vector<u32> members_before_; ///< each word
};

} // namespace op
