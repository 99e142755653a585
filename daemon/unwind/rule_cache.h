#pragma once

#include "daemon/unwind/rule.h"
#include "libutil++/base/hash_index.h"

namespace op {

/// The rules that have been worked out for one image, by ranges of offsets. A look-up mostly touches one line
/// of memory that is not in the CPU's cache: ranges are cut at every 256 bytes and hashed by that granule,
/// and rules that differ only in the size of their frame are held once. A result is valid until the next
/// call.
class rule_cache {
public:
    /// Null if no rule is known. Rules that are kept `apart` are a second set, and hold for one address each.
    const unwind_rule* find(file_offset offset, bool apart);
    /// Enters a rule for `offset` and for the nearer part of its row.
    const unwind_rule* add(file_offset offset, bool apart, row_extent row, unwind_rule rule);
    size_t size() const { return used_; }
    /// An estimate, in bytes.
    u64 memory() const { return sizeof(range) * u64{slots_.size()} + 256 * u64{shapes_.size()}; }

private:
    struct range {
        u32 key = 0; ///< from the granule and the kind of range; 0 if the slot is vacant
        u8 first = 0, last = 0;
        u16 shape = 0;
        i32 cfa_offset = 0;
    };
    const unwind_rule* find_under(u32 key, u8 within);
    void insert(const range& fresh);
    void grow();

    std::vector<range> slots_ = std::vector<range>(64);
    size_t used_ = 0;
    std::vector<unwind_rule> shapes_;
    hash_index shape_numbers_;
    unwind_rule unheld_; ///< the last rule that did not fit a slot
};

} // namespace op
