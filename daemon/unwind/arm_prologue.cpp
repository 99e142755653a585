#include "daemon/unwind/arm_prologue.h"

#include "daemon/unwind/arm_decode.h"
#include "libutil++/arch/table.h"

namespace op {
namespace {

constexpr u8 link_column = 14;

/// Whether it pushes the link register, which then lies highest.
bool opens_frame(const arm_instruction& i)
{
    return i.what == arm_instruction::kind::push && !i.conditional && i.value >> link_column == 1;
}

/// The bytes that the instructions from `at` take from the stack, up to the first call or jump.
i64 frame_size_from(u64 at, u64 end, bool thumb, const code_reader& code)
{
    i64 size = 0;
    while (at < end) {
        using enum arm_instruction::kind;
        const arm_instruction next = decode_at(code, at, thumb);
        at += next.size;
        if (next.what == push)
            size += 4 * std::popcount(static_cast<u64>(next.value));
        else if (next.what == adjust_sp)
            size -= next.value;
        else if (next.what != other && next.what != set_fp && next.what != load_literal)
            break;
    }
    return size;
}

} // namespace

std::optional<unwind_rule> rule_from_arm_prologue(link_address address, const code_reader& code)
{
    constexpr u64 farthest = 2048;
    const bool thumb = looks_like_thumb(address, code);
    const u64 step = thumb ? 2 : 4;
    for (u64 distance = step; distance <= std::min(farthest, address.value); distance += step) {
        const u64 start = address.value - distance;
        if (!opens_frame(decode_at(code, start, thumb)))
            continue;
        unwind_rule rule = entry_rule(arm_architecture, frame_size_from(start, address.value, thumb, code));
        rule.saved.push_back({link_column, register_rule::kind::at_offset, -4});
        rule.only_below_outermost = true;
        return rule;
    }
    return std::nullopt;
}

} // namespace op
