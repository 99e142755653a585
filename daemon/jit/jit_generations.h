#pragma once

#include "daemon/jit/jit_log.h"
#include "libop/model/location.h"
#include "libutil++/base/range_map.h"

namespace op {

/// Gives the sampled functions of one process their generations, so that no two of one generation overlap.
/// Generation 0 is for the first function at its addresses, and for samples where none is known yet.
class jit_generations {
public:
    /// From here up, each generation is for one batch of samples that had to be counted before they had
    /// names.
    static constexpr u16 first_for_late_names = 0x8000;

    struct entry {
        u16 generation = 0;
        /// Empty if the range only keeps the highest generation of functions that were dropped.
        mutable jit_function function;
        mutable u64 interval = 0; ///< the last in which it was saved
        mutable u64 frames = 0;   ///< how often it was sampled
    };

    /// The function that was last sampled at this address, or null.
    const entry* find(u64 address) const;
    bool overlaps(const jit_function& function) const;
    /// Null if the generations at its addresses are used up.
    const entry* add(const jit_function& function, bool is_first);
    size_t size() const { return ranges_.size(); }
    u16 highest() const { return highest_; }
    /// Shrinks to about `most` ranges. The functions that are sampled most keep their generation, and any
    /// other gets a new one when it is sampled again.
    void forget_down_to(size_t most);

private:
    range_map<entry> ranges_;
    u16 highest_ = 0;
};

} // namespace op
