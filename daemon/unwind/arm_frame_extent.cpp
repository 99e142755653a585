// What instructions of the ARM (not the Thumb) instruction set do to sp and r11. Thumb code has r7 for its
// frame pointer, which holds the number of a system call, and so is always saved before one.
#include "daemon/unwind/arm_decode_shared.h"
#include "daemon/unwind/frame_extent.h"

namespace op::arm {
namespace {

using frame_effect = frame_instruction::kind;

frame_instruction effect_of_push_or_pop(const arm_instruction& instruction)
{
    const auto listed = static_cast<u64>(instruction.value);
    const i64 bytes = i64{word_size} * std::popcount(listed);
    if (instruction.what == effect::push)
        return {frame_effect::move_sp, -bytes};
    if (has_bit(listed, pc))
        return {frame_effect::stop};
    return has_bit(listed, fp) ? frame_instruction{frame_effect::restore_fp}
                               : frame_instruction{frame_effect::move_sp, bytes};
}

/// As if the instruction had no condition.
frame_instruction effect_on_frame(const arm_instruction& instruction)
{
    switch (instruction.what) {
    case effect::push:
    case effect::pop:
        return effect_of_push_or_pop(instruction);
    case effect::adjust_sp:
        return {frame_effect::move_sp, instruction.value};
    case effect::set_fp:
        return {frame_effect::set_distance, instruction.value};
    case effect::jump:
        return {frame_effect::jump, instruction.value};
    case effect::indirect_jump:
        return {frame_effect::indirect_jump};
    case effect::return_to_lr:
        return {frame_effect::stop};
    case effect::unknown:
        return {frame_effect::lose_sp};
    default:
        return {};
    }
}

frame_instruction with_condition(const frame_instruction& instruction)
{
    switch (instruction.what) {
    case frame_effect::jump:
        return {frame_effect::conditional_jump, instruction.value};
    case frame_effect::other:
    case frame_effect::indirect_jump:
    case frame_effect::stop:
        return {};
    default:
        return {frame_effect::lose_sp};
    }
}

} // namespace
} // namespace op::arm

namespace op {

std::optional<frame_instruction> decode_arm_for_frame(std::string_view code)
{
    constexpr instruction_encoding sub_sp_fp{0xfffff000, 0xe24bd000}; // sub sp, r11, #n
    constexpr instruction_encoding add_sp_fp{0xfffff000, 0xe28bd000};
    constexpr u32 mov_sp_fp = 0xe1a0d00b;
    if (code.size() < arm::word_size)
        return std::nullopt;
    const u32 word = code_word_at(code, 0);
    if (sub_sp_fp.matches(word))
        return frame_instruction{arm::frame_effect::set_distance, arm::rotated_immediate(word)};
    if (add_sp_fp.matches(word))
        return frame_instruction{arm::frame_effect::set_distance, -i64{arm::rotated_immediate(word)}};
    if (word == mov_sp_fp)
        return frame_instruction{arm::frame_effect::set_distance, 0};
    const arm_instruction instruction = decode_arm(word);
    const frame_instruction decoded = arm::effect_on_frame(instruction);
    return instruction.conditional ? arm::with_condition(decoded) : decoded;
}

} // namespace op
