#include "daemon/unwind/rule_cache.h"

#include "libutil++/base/hash.h"

#include <utility>

namespace op {
namespace {

constexpr u64 granule = 256;
constexpr u64 point_granule = 8;       // for rules of one address, of which a granule could hold a hundred
constexpr u64 farthest_entered = 2048; // of a row, on either side
constexpr u64 highest_cached = UINT32_MAX;

u32 row_key(u64 offset)
{
    return static_cast<u32>(offset / granule * 4 + 1);
}

u32 point_key(u64 offset, bool apart)
{
    return static_cast<u32>(offset / point_granule * 4 + (apart ? 3 : 2));
}

u32 hash_of_shape(const unwind_rule& rule)
{
    u64 sum = rule.base;
    for (const register_rule& saved : rule.saved)
        sum = sum * 8191 + (static_cast<u64>(saved.offset) << 8 | saved.reg);
    for (const expression& program : rule.programs)
        for (const operation& o : program)
            sum = sum * 8191 + (o.first << 8 | o.code) + (o.second << 32);
    return static_cast<u32>(hash_pair(sum, 0));
}

} // namespace

const unwind_rule* rule_cache::find(file_offset offset, bool apart)
{
    if (offset.value > highest_cached)
        return nullptr;
    const auto within = static_cast<u8>(offset.value);
    const unwind_rule* of_row = apart ? nullptr : find_under(row_key(offset.value), within);
    return of_row ? of_row : find_under(point_key(offset.value, apart), within);
}

const unwind_rule* rule_cache::find_under(u32 key, u8 within)
{
    for (size_t at = hash_pair(key, 0);; ++at) {
        const range& r = slots_[at & (slots_.size() - 1)];
        if (r.key == key && r.first <= within && within <= r.last) {
            shapes_[r.shape].offset = r.cfa_offset;
            return &shapes_[r.shape];
        }
        if (r.key == 0)
            return nullptr;
    }
}

const unwind_rule* rule_cache::add(file_offset offset, bool apart, row_extent row, unwind_rule rule)
{
    if (offset.value > highest_cached || !std::in_range<i32>(rule.offset) || shapes_.size() > UINT16_MAX)
        return &(unheld_ = std::move(rule));
    const auto cfa_offset = static_cast<i32>(rule.offset);
    const u32 shape =
        shape_numbers_.find_or_add(hash_of_shape(rule), static_cast<u32>(shapes_.size()), [&](u32 other) {
            shapes_[other].offset = cfa_offset;
            return shapes_[other] == rule;
        });
    if (shape == shapes_.size())
        shapes_.push_back(std::move(rule));
    const auto enter = [&](u32 key, u64 first, u64 last) {
        if (++used_ * 2 > slots_.size())
            grow();
        insert({key, static_cast<u8>(first), static_cast<u8>(last), static_cast<u16>(shape), cfa_offset});
    };
    const u64 start = offset.value - std::min({row.before, offset.value, farthest_entered});
    const u64 end = offset.value + std::min(row.from_here, farthest_entered);
    const auto next_granule = [](u64 at) { return (at / granule + 1) * granule; };
    if (apart || end - start == 1) {
        enter(point_key(offset.value, apart), offset.value, offset.value);
    } else {
        for (u64 at = start; at < end; at = next_granule(at))
            prefetch(&slots_[hash_pair(row_key(at), 0) & (slots_.size() - 1)]);
        for (u64 at = start; at < end; at = next_granule(at))
            enter(row_key(at), at, std::min(end, next_granule(at)) - 1);
    }
    return &shapes_[shape];
}

void rule_cache::insert(const range& fresh)
{
    size_t at = hash_pair(fresh.key, 0);
    while (slots_[at & (slots_.size() - 1)].key != 0)
        ++at;
    slots_[at & (slots_.size() - 1)] = fresh;
}

void rule_cache::grow()
{
    for (const range& r : std::exchange(slots_, std::vector<range>(2 * slots_.size())))
        if (r.key != 0)
            insert(r);
}

} // namespace op
