#pragma once

#include "daemon/unwind/rule.h"
#include "libutil++/base/hash.h"
#include "libutil++/base/hash_index.h"

namespace op {

/// For numbers that a file chooses. It differs from run to run, so no file can make them all collide.
struct seeded_number_hash {
    static const u64 seed;
    size_t operator()(u64 number) const { return hash_pair(number, seed); }
};

/// The unwind rules that have been worked out for one image, by ranges of file offsets. Only the thread that
/// drains the perf rings uses it.
///
/// It is asked for every frame, with cold CPU caches, so a look-up should miss them only once. To that end:
/// - Ranges are cut at every 256 bytes of the file. Each piece is a small slot in a hash table (open
///   addressing, linear probing), under the number of its 256-byte block.
/// - Rules that differ only in the offset of their CFA share one "shape", and the slot holds that offset.
///   There are few shapes, so they stay in the CPU's cache.
///
/// A look-up writes the slot's offset into the shape, so a rule is valid only until the next call.
class rule_cache {
public:
    /// Null if no rule is known. Rules `for_call` are a separate set: each holds for one offset, and only for
    /// a frame that is waiting in a call there.
    const unwind_rule* find(file_offset offset, bool for_call);
    /// Enters a rule for `offset` and, unless it is `for_call`, for the part of its row that lies near.
    /// A rule `is_lasting` if it follows from the image's own bytes, and so holds in later runs too.
    const unwind_rule* add(file_offset offset, bool for_call, row_extent row, unwind_rule rule,
                           bool is_lasting = false);
    /// An estimate, in bytes; 0 if it is empty.
    u64 memory() const;

    // For lasting_rules; in rule_cache_saving.cpp.

    /// The number of ranges that save() would write without a limit.
    size_t lasting_ranges() const { return lasting_ranges_; }
    std::string save(size_t most_ranges) const;
    static rule_cache load(std::string_view saved);

private:
    struct slot {
        u32 key = 0;            ///< 0 if the slot is vacant
        u8 first = 0, last = 0; ///< the range, by the lowest bytes of its offsets
        u16 shape : 15 = 0;     ///< its index in `shapes_`
        u16 is_lasting : 1 = 0;
        i32 cfa_offset = 0;
    };
    static constexpr size_t initial_slots = 2, most_shapes = 1 << 15;

    /// The count of slots is a power of two.
    slot& slot_at(size_t probe) { return slots_[probe & (slots_.size() - 1)]; }
    const unwind_rule* find_under(u32 key, u8 lowest_byte);
    static bool can_be_saved(const unwind_rule& rule);
    u16 number_of_shape(unwind_rule rule);
    void insert(const slot& filled);
    void put_in_vacant_slot(const slot& filled);

    std::vector<slot> slots_ = std::vector<slot>(initial_slots);
    size_t used_slots_ = 0, lasting_ranges_ = 0;
    std::vector<unwind_rule> shapes_;
    u64 memory_of_shapes_ = 0;
    hash_index shape_numbers_;
    unwind_rule uncached_; ///< keeps alive the last rule that did not fit a slot's fields
};

} // namespace op
