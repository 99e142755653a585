// Where 32-bit ARM instructions lead.
#include "daemon/unwind/arm_decode_thumb.h"
#include "daemon/unwind/frame_extent.h"

namespace op::arm {
namespace {

/// The pointer that a bl or a blx leads to; blx changes the instruction set. Nothing for a call by a
/// register.
std::optional<u64> target_of_arm_call(u64 address, u32 word)
{
    constexpr instruction_encoding blx{0xfe000000, 0xfa000000}, bl{0x0f000000, 0x0b000000};
    const u64 target = address + pc_read_ahead + static_cast<u64>(word_size * sign_extended(word, 24));
    if (blx.matches(word))
        return target + thumb::halfword_size * bit_field(word, 24, 24) + 1;
    return bl.matches(word) ? std::optional(target) : std::nullopt;
}

/// The same for Thumb code. `word` has its first halfword in the upper half.
u64 target_of_thumb_call(u64 address, u32 word)
{
    constexpr int stays_in_thumb_bit = 12;
    const i64 distance = thumb::pc_offset + thumb::halfword_size * thumb::wide_branch_distance(word, false);
    const u64 target = address + static_cast<u64>(distance);
    return has_bit(word, stays_in_thumb_bit) ? target + 1 : target - target % word_size;
}

std::optional<u64> target_of_call(u64 address, bool is_thumb, u8 size, const code_reader& code)
{
    const std::optional<u32> word = read_code<u32>(code, address);
    if (!word || size != word_size)
        return std::nullopt;
    return is_thumb ? target_of_thumb_call(address, std::rotl(*word, 16))
                    : target_of_arm_call(address, *word);
}

/// The bytes of an IT instruction and of the `count` instructions that it makes conditional.
i64 size_of_it_block(u64 address, i64 count, const code_reader& code)
{
    u64 end = address + thumb::halfword_size;
    for (i64 i = 0; i < count; ++i)
        end += decode_at(code, end, true).size;
    return static_cast<i64>(end - address);
}

} // namespace
} // namespace op::arm

namespace op {

std::optional<frame_instruction> decode_arm_flow(u64 pointer, const code_reader& code)
{
    using from = arm_instruction::kind;
    using to = frame_instruction::kind;
    const bool is_thumb = has_bit(pointer, 0);
    const u64 address = is_thumb ? pointer - 1 : pointer;
    if (!read_code<u16>(code, address))
        return std::nullopt;
    const arm_instruction instruction = decode_at(code, address, is_thumb);
    const auto leading = [&](to what, i64 distance = 0) {
        return frame_instruction{what, distance, instruction.size};
    };
    const frame_instruction returning = leading(instruction.conditional ? to::other : to::stop);
    switch (instruction.what) {
    case from::call: {
        const std::optional<u64> target = arm::target_of_call(address, is_thumb, instruction.size, code);
        return target ? leading(to::call, static_cast<i64>(*target - pointer)) : leading(to::indirect_call);
    }
    case from::jump:
        return leading(instruction.conditional ? to::conditional_jump : to::jump, instruction.value);
    case from::if_then: // one path runs the whole block, and another skips it
        return leading(to::conditional_jump, arm::size_of_it_block(address, instruction.value, code));
    case from::pop:
        return has_bit(static_cast<u64>(instruction.value), arm::pc) ? returning : leading(to::other);
    case from::return_to_lr:
        return returning;
    case from::table_jump:
    case from::indirect_jump:
        return leading(to::indirect_jump);
    default:
        return leading(to::other);
    }
}

} // namespace op
