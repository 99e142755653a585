#include "daemon/unwind/rule_cache.h"

#include "libutil++/base/prefetch.h"
#include "libutil++/os/process.h"

#include <utility>

namespace op {
namespace {

constexpr u64 highest_cached_offset = UINT32_MAX;
constexpr u64 row_block_size = 256;
/// Rules that hold for a single offset are hashed by smaller blocks. A hundred of them could lie in 256
/// bytes, and would all collide.
constexpr u64 point_block_size = 8;

/// A key is the number of a block, with one of these in its lowest 2 bits. So no key is 0.
enum class rule_key_kind : u32 { row = 1, point = 2, call = 3 };

u32 rule_key(u64 block, rule_key_kind kind)
{
    return static_cast<u32>(block << 2) | static_cast<u32>(kind);
}

u32 row_key(u64 offset)
{
    return rule_key(offset / row_block_size, rule_key_kind::row);
}

u32 point_key(u64 offset, bool for_call)
{
    return rule_key(offset / point_block_size, for_call ? rule_key_kind::call : rule_key_kind::point);
}

size_t first_probe_for(u32 key)
{
    return seeded_number_hash()(key);
}

u64 start_of_next_row_block(u64 offset)
{
    return (offset / row_block_size + 1) * row_block_size;
}

/// It leaves out the CFA's offset.
u32 hash_of_shape(const unwind_rule& rule)
{
    u64 hash = seeded_number_hash::seed;
    const auto mix = [&](u64 number) { hash = hash << 32 | hash_pair(number, hash); };
    mix(u64{rule.base} << 8 | rule.return_column);
    for (const register_rule& saved : rule.saved) {
        mix(u64{saved.reg} << 8 | static_cast<u8>(saved.how));
        mix(static_cast<u64>(saved.offset));
    }
    for (const expression& program : rule.programs) {
        mix(program.size());
        for (const operation& step : program)
            for (const u64 part : {u64{step.code}, step.first, step.second})
                mix(part);
    }
    return static_cast<u32>(hash);
}

/// What a rule has allocated, in bytes.
u64 memory_of_rule(const unwind_rule& rule)
{
    constexpr u64 allocator_overhead = 16;
    u64 bytes = 2 * allocator_overhead + sizeof(register_rule) * rule.saved.capacity() +
                sizeof(expression) * rule.programs.capacity();
    for (const expression& program : rule.programs)
        bytes += allocator_overhead + sizeof(operation) * program.capacity();
    return bytes;
}

} // namespace

const u64 seeded_number_hash::seed = static_cast<u64>(monotonic_now());

const unwind_rule* rule_cache::find(file_offset offset, bool for_call)
{
    if (offset.value > highest_cached_offset)
        return nullptr;
    const auto lowest_byte = static_cast<u8>(offset.value);
    if (!for_call)
        if (const unwind_rule* of_row = find_under(row_key(offset.value), lowest_byte))
            return of_row;
    return find_under(point_key(offset.value, for_call), lowest_byte);
}

const unwind_rule* rule_cache::find_under(u32 key, u8 lowest_byte)
{
    for (size_t probe = first_probe_for(key);; ++probe) {
        const slot& candidate = slot_at(probe);
        if (candidate.key == key && candidate.first <= lowest_byte && lowest_byte <= candidate.last) {
            unwind_rule& rule = shapes_[candidate.shape];
            rule.offset = candidate.cfa_offset;
            return &rule;
        }
        if (candidate.key == 0)
            return nullptr;
    }
}

/// The shape is left with this rule's offset.
u16 rule_cache::number_of_shape(unwind_rule rule)
{
    const auto has_same_shape = [&](u32 number) {
        shapes_[number].offset = rule.offset;
        return shapes_[number] == rule;
    };
    const auto next_number = static_cast<u32>(shapes_.size());
    const u32 number = shape_numbers_.find_or_add(hash_of_shape(rule), next_number, has_same_shape);
    if (number == next_number) {
        memory_of_shapes_ += memory_of_rule(rule);
        shapes_.push_back(std::move(rule));
    }
    return static_cast<u16>(number);
}

const unwind_rule* rule_cache::add(file_offset offset, bool for_call, row_extent row, unwind_rule rule,
                                   bool is_lasting)
{
    const bool fits_slot = offset.value <= highest_cached_offset && std::in_range<i32>(rule.offset) &&
                           shapes_.size() < most_shapes;
    if (!fits_slot) {
        uncached_ = std::move(rule);
        return &uncached_;
    }
    const auto cfa_offset = static_cast<i32>(rule.offset);
    const bool is_saved = is_lasting && can_be_saved(rule);
    const u16 shape = number_of_shape(std::move(rule));
    const auto insert_range = [&](u32 key, u64 first, u64 last) {
        insert({key, static_cast<u8>(first), static_cast<u8>(last), shape, is_saved, cfa_offset});
    };

    constexpr u64 farthest_entered = 2048; // on either side, so that a huge function takes few slots
    const u64 start = offset.value - std::min({row.before, offset.value, farthest_entered});
    const u64 end = offset.value + std::min(row.from_here, farthest_entered);
    if (for_call || end - start == 1) {
        insert_range(point_key(offset.value, for_call), offset.value, offset.value);
        return &shapes_[shape];
    }
    for (u64 piece = start; piece < end; piece = start_of_next_row_block(piece))
        prefetch(&slot_at(first_probe_for(row_key(piece))));
    for (u64 piece = start; piece < end; piece = start_of_next_row_block(piece))
        insert_range(row_key(piece), piece, std::min(end, start_of_next_row_block(piece)) - 1);
    return &shapes_[shape];
}

/// The table is kept at most half full.
void rule_cache::insert(const slot& filled)
{
    ++used_slots_;
    lasting_ranges_ += filled.is_lasting;
    if (2 * used_slots_ > slots_.size()) {
        const std::vector<slot> old_slots = std::exchange(slots_, std::vector<slot>(2 * slots_.size()));
        for (const slot& old : old_slots)
            if (old.key != 0)
                put_in_vacant_slot(old);
    }
    put_in_vacant_slot(filled);
}

void rule_cache::put_in_vacant_slot(const slot& filled)
{
    size_t probe = first_probe_for(filled.key);
    while (slot_at(probe).key != 0)
        ++probe;
    slot_at(probe) = filled;
}

u64 rule_cache::memory() const
{
    constexpr u64 bytes_of_shape_number = 24;
    const bool is_empty = used_slots_ == 0 && uncached_.saved.empty() && uncached_.programs.empty();
    if (is_empty)
        return 0;
    return sizeof(slot) * u64{slots_.size()} +
           (sizeof(unwind_rule) + bytes_of_shape_number) * shapes_.capacity() + memory_of_shapes_ +
           memory_of_rule(uncached_);
}

} // namespace op
