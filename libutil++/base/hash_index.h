#pragma once

#include "libutil++/base/address.h"
#include "libutil++/base/prefetch.h"

#include <algorithm>
#include <bit>
#include <vector>

namespace op {

/// Finds the numbers of items that are kept elsewhere. A slot is eight bytes and can be fetched in advance,
/// which matters to a collector whose caches are cold each time that it wakes.
class hash_index {
public:
    static constexpr u32 vacant = UINT32_MAX;

    /// The number of the item for which `is_wanted(number)` holds. If there is none, `fresh` is entered.
    template <typename IsWanted>
    u32 find_or_add(u32 hash, u32 fresh, IsWanted is_wanted)
    {
        if (used_ * 3 >= slots_.size() * 2)
            reserve(used_ * 2);
        for (size_t at = hash;; ++at) {
            slot& s = slots_[at & (slots_.size() - 1)];
            if (s.number == vacant) {
                s = {fresh, hash};
                ++used_;
                return fresh;
            }
            if (s.hash == hash && is_wanted(s.number))
                return s.number;
        }
    }
    /// `vacant` if there is no such item.
    template <typename IsWanted>
    u32 find(u32 hash, IsWanted is_wanted) const
    {
        for (size_t at = hash; !slots_.empty(); ++at)
            if (const slot& s = slots_[at & (slots_.size() - 1)];
                s.number == vacant || (s.hash == hash && is_wanted(s.number)))
                return s.number;
        return vacant;
    }
    void prefetch(u32 hash) const
    {
        if (!slots_.empty())
            op::prefetch(&slots_[hash & (slots_.size() - 1)]);
    }
    void reserve(size_t items)
    {
        const size_t size = std::bit_ceil(std::max<size_t>(64, items + items / 3 + 1));
        if (size <= slots_.size())
            return;
        std::vector<slot> larger(size);
        for (const slot& s : slots_) {
            if (s.number == vacant)
                continue;
            size_t at = s.hash;
            while (larger[at & (size - 1)].number != vacant)
                ++at;
            larger[at & (size - 1)] = s;
        }
        slots_ = std::move(larger);
    }

private:
    struct slot {
        u32 number = vacant;
        u32 hash = 0; ///< spares a look at the item
    };
    std::vector<slot> slots_;
    size_t used_ = 0;
};

} // namespace op
