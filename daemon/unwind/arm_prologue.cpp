#include "daemon/unwind/arm_prologue.h"

#include "daemon/unwind/arm_decode.h"
#include "libutil++/arch/arm.h"
#include "libutil++/arch/table.h"

namespace op {
namespace {

/// Whether it pushes lr and not pc, so that lr lies at the top of the frame.
bool opens_arm_frame(const arm_instruction& instruction)
{
    if (instruction.what != arm_instruction::kind::push || instruction.conditional)
        return false;
    const auto pushed = static_cast<u64>(instruction.value);
    return has_bit(pushed, arm::lr) && !has_bit(pushed, arm::pc);
}

/// The bytes that the instructions in [start, end) take from the stack, as far as they look like a prologue.
i64 frame_size_of_prologue(u64 start, u64 end, bool is_thumb, const code_reader& code)
{
    i64 size = 0;
    for (u64 address = start; address < end;) {
        const arm_instruction instruction = decode_at(code, address, is_thumb);
        address += instruction.size;
        switch (instruction.what) {
            using enum arm_instruction::kind;
        case push:
            size += arm::word_size * std::popcount(static_cast<u64>(instruction.value));
            break;
        case adjust_sp:
            size -= instruction.value;
            break;
        case other:
        case set_fp:
        case load_literal:
            break;
        default:
            return size;
        }
    }
    return size;
}

} // namespace

std::optional<unwind_rule> rule_from_arm_prologue(link_address address, const code_reader& code)
{
    constexpr u64 farthest_prologue = 2048;
    const bool is_thumb = looks_like_thumb(address, code);
    const u64 alignment = is_thumb ? sizeof(u16) : sizeof(u32);
    const u64 farthest = std::min(farthest_prologue, address.value);
    for (u64 distance = alignment; distance <= farthest; distance += alignment) {
        const u64 start = address.value - distance;
        if (!opens_arm_frame(decode_at(code, start, is_thumb)))
            continue;
        const i64 frame_size = frame_size_of_prologue(start, address.value, is_thumb, code);
        unwind_rule rule = entry_rule(arm_architecture, frame_size);
        rule.saved.push_back(saved_at(arm::lr, -arm::word_size));
        rule.only_below_outermost = true;
        return rule;
    }
    return std::nullopt;
}

} // namespace op
