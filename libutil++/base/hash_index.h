#pragma once

#include "libutil++/base/address.h"
#include "libutil++/base/prefetch.h"

#include <algorithm>
#include <bit>
#include <vector>

namespace op {

/// A hash table (open addressing, linear probing) that holds only the numbers of items. The caller keeps the
/// items, usually in a vector. A slot is eight bytes and can be prefetched, which matters to a collector
/// whose CPU caches are cold each time that it wakes.
class hash_index {
public:
    static constexpr u32 vacant = UINT32_MAX;

    /// The number of the item with this hash for which `is_wanted(number)` holds. If there is none,
    /// `new_number` is entered and returned.
    template <typename IsWanted>
    u32 find_or_add(u32 hash, u32 new_number, IsWanted is_wanted)
    {
        const bool is_two_thirds_full = used_slots_ * 3 >= slots_.size() * 2;
        if (is_two_thirds_full)
            reserve(used_slots_ * 2);
        for (size_t probe = hash;; ++probe) {
            slot& candidate = slots_[wrapped(probe)];
            if (candidate.number == vacant) {
                candidate = {new_number, hash};
                ++used_slots_;
                return new_number;
            }
            if (candidate.hash == hash && is_wanted(candidate.number))
                return candidate.number;
        }
    }
    /// `vacant` if there is no such item.
    template <typename IsWanted>
    u32 find(u32 hash, IsWanted is_wanted) const
    {
        if (slots_.empty())
            return vacant;
        for (size_t probe = hash;; ++probe) {
            const slot& candidate = slots_[wrapped(probe)];
            if (candidate.number == vacant)
                return vacant;
            if (candidate.hash == hash && is_wanted(candidate.number))
                return candidate.number;
        }
    }
    /// Starts to load the first slot that a search for this hash will read.
    void prefetch(u32 hash) const
    {
        if (!slots_.empty())
            op::prefetch(&slots_[wrapped(hash)]);
    }
    void reserve(size_t items)
    {
        const size_t spare_slots = items / 3 + 1;
        const size_t slot_count = std::bit_ceil(std::max(fewest_slots, items + spare_slots));
        if (slot_count > slots_.size())
            rehash(slot_count);
    }

private:
    static constexpr size_t fewest_slots = 64;

    struct slot {
        u32 number = vacant;
        u32 hash = 0; ///< so that most mismatches are seen without reading the item
    };

    size_t wrapped(size_t probe) const { return probe & (slots_.size() - 1); }
    void rehash(size_t slot_count)
    {
        std::vector<slot> old_slots(slot_count);
        old_slots.swap(slots_);
        for (const slot& entry : old_slots) {
            if (entry.number == vacant)
                continue;
            size_t probe = entry.hash;
            while (slots_[wrapped(probe)].number != vacant)
                ++probe;
            slots_[wrapped(probe)] = entry;
        }
    }

    std::vector<slot> slots_; ///< none, or a power of two
    size_t used_slots_ = 0;
};

} // namespace op
