// How a rule_cache is kept between runs: its shapes, and then its lasting slots as they lie in memory.
#include "daemon/unwind/rule_cache.h"
#include "libutil++/base/bytes.h"

namespace op {

/// Nearly all rules from CFI have only these fields.
bool rule_cache::can_be_saved(const unwind_rule& rule)
{
    const bool is_answer = rule.what == unwind_rule::kind::step || rule.what == unwind_rule::kind::outermost;
    return is_answer && rule == unwind_rule{.what = rule.what,
                                            .base = rule.base,
                                            .return_column = rule.return_column,
                                            .offset = rule.offset,
                                            .saved = rule.saved};
}

std::string rule_cache::save(size_t most_ranges) const
{
    constexpr u16 unused = UINT16_MAX;
    std::vector<u16> new_numbers(shapes_.size(), unused);
    u16 shape_count = 0;
    byte_writer shapes, ranges;
    for (slot range : slots_) {
        if (!range.is_lasting || ranges.data.size() / sizeof(slot) == most_ranges)
            continue;
        if (new_numbers[range.shape] == unused) {
            new_numbers[range.shape] = shape_count++;
            const unwind_rule& shape = shapes_[range.shape];
            shapes.put(static_cast<u8>(shape.what)).put(shape.base).put(shape.return_column);
            shapes.varint(shape.saved.size());
            for (const register_rule& saved : shape.saved)
                shapes.put(saved.reg).put(static_cast<u8>(saved.how)).put(saved.offset);
        }
        range.shape = new_numbers[range.shape] % most_shapes;
        ranges.data.append(reinterpret_cast<const char*>(&range), sizeof range);
    }
    return byte_writer().string(shapes.data).data + ranges.data;
}

rule_cache rule_cache::load(std::string_view saved)
{
    rule_cache loaded;
    byte_reader in(saved);
    for (byte_reader shapes = in.part(in.count()); !shapes.done();) {
        unwind_rule shape{.what = static_cast<unwind_rule::kind>(shapes.get<u8>()),
                          .base = shapes.get<u8>(),
                          .return_column = shapes.get<u8>()};
        for (size_t left = shapes.count(); left != 0; --left)
            shape.saved.push_back(
                {shapes.get<u8>(), static_cast<register_rule::kind>(shapes.get<u8>()), shapes.get<i64>()});
        loaded.number_of_shape(std::move(shape));
    }
    loaded.slots_.resize(std::bit_ceil(2 * (in.left() / sizeof(slot)) + initial_slots));
    while (!in.done()) {
        slot range;
        std::memcpy(&range, in.take(sizeof range).data(), sizeof range);
        loaded.insert(range);
    }
    return loaded;
}

} // namespace op
