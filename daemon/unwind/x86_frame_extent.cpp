// What x86-64 instructions do to rsp and rbp.
#include "daemon/unwind/frame_extent.h"
#include "daemon/unwind/x86_decode.h"
#include "libutil++/arch/encoding.h"

namespace op::x86 {
namespace {

using effect = frame_instruction::kind;

constexpr u8 encoded_rsp = 4, encoded_rbp = 5;
constexpr i64 slot_size = 8;
/// Its operation is push, call, jmp, inc or dec.
constexpr u8 mixed_group = 0xff;

/// For the opcodes that stand for a group of operations.
u32 operation_of(const x86_instruction& instruction)
{
    return bit_field(instruction.reg, 2, 0);
}

std::optional<frame_instruction> effect_of_push_or_pop(const x86_instruction& instruction)
{
    constexpr instruction_encoding push_register{0xf8, 0x50}, pop_register{0xf8, 0x58};
    constexpr instruction_encoding push_immediate{0xfd, 0x68};
    constexpr u8 push_flags = 0x9c, pop_flags = 0x9d, pop_operand = 0x8f, leave = 0xc9;
    constexpr u32 push_operation = 6;
    const u8 opcode = instruction.opcode;
    const bool pushes_operand = opcode == mixed_group && operation_of(instruction) == push_operation;
    if (push_register.matches(opcode) || push_immediate.matches(opcode) || opcode == push_flags ||
        pushes_operand)
        return frame_instruction{effect::move_sp, -slot_size};
    if (opcode == leave || (pop_register.matches(opcode) && instruction.opcode_register == encoded_rbp))
        return frame_instruction{effect::restore_fp};
    if (pop_register.matches(opcode) || opcode == pop_flags || opcode == pop_operand)
        return frame_instruction{effect::move_sp, slot_size};
    return std::nullopt;
}

/// For target = source + offset.
frame_instruction effect_of_assignment(u8 target, u8 source, i64 offset)
{
    if (target == encoded_rbp)
        return source == encoded_rsp ? frame_instruction{effect::set_distance, offset}
                                     : frame_instruction{effect::restore_fp};
    if (target != encoded_rsp)
        return {};
    if (source == encoded_rsp)
        return {effect::move_sp, offset};
    if (source == encoded_rbp)
        return {effect::set_distance, -offset};
    return {effect::lose_sp};
}

std::optional<frame_instruction> effect_of_arithmetic(const x86_instruction& instruction)
{
    constexpr u8 mov_to_operand = 0x89, mov_to_register = 0x8b, lea = 0x8d;
    // add, or, adc, sbb, and, sub, xor and cmp, whose operation is in bits 5:3 or else in ModRM.
    constexpr instruction_encoding into_operand{0xc7, 0x01}, into_register{0xc7, 0x03},
        with_immediate{0xfd, 0x81};
    constexpr u32 add = 0, sub = 5, cmp = 7;
    const u8 opcode = instruction.opcode;
    if (opcode == mov_to_operand)
        return effect_of_assignment(instruction.direct, instruction.reg, 0);
    if (opcode == mov_to_register)
        return effect_of_assignment(instruction.reg, instruction.direct, 0);
    if (opcode == lea)
        return effect_of_assignment(instruction.reg, instruction.base, instruction.displacement);

    const bool has_immediate = with_immediate.matches(opcode);
    const u32 operation = has_immediate ? operation_of(instruction) : bit_field(opcode, 5, 3);
    const bool is_on_operand = has_immediate || into_operand.matches(opcode);
    const bool is_on_rsp = (is_on_operand && instruction.direct == encoded_rsp) ||
                           (into_register.matches(opcode) && instruction.reg == encoded_rsp);
    if (!is_on_rsp || operation == cmp)
        return std::nullopt;
    if (has_immediate && (operation == add || operation == sub))
        return frame_instruction{effect::move_sp,
                                 operation == add ? instruction.immediate : -instruction.immediate};
    return frame_instruction{effect::lose_sp};
}

std::optional<frame_instruction> effect_of_branch(const x86_instruction& instruction)
{
    constexpr instruction_encoding short_jcc{0xf0, 0x70}, loop_or_jrcxz{0xfc, 0xe0};
    constexpr instruction_encoding jmp{0xfd, 0xe9}, ret{0xfe, 0xc2};
    constexpr u32 jmp_operation = 4;
    const u8 opcode = instruction.opcode;
    if (short_jcc.matches(opcode) || loop_or_jrcxz.matches(opcode))
        return frame_instruction{effect::conditional_jump, instruction.size + instruction.immediate};
    if (jmp.matches(opcode))
        return frame_instruction{effect::jump, instruction.size + instruction.immediate};
    if (opcode == mixed_group && operation_of(instruction) == jmp_operation)
        return frame_instruction{effect::indirect_jump};
    if (ret.matches(opcode))
        return frame_instruction{effect::stop};
    return std::nullopt;
}

frame_instruction effect_of_two_byte_opcode(const x86_instruction& instruction)
{
    constexpr instruction_encoding long_jcc{0xf0, 0x80};
    constexpr u8 ud2 = 0x0b;
    if (long_jcc.matches(instruction.opcode))
        return {effect::conditional_jump, instruction.size + instruction.immediate};
    return {instruction.opcode == ud2 ? effect::stop : effect::other};
}

frame_instruction effect_of(const x86_instruction& instruction)
{
    if (instruction.map == x86_instruction::opcode_map::two_bytes)
        return effect_of_two_byte_opcode(instruction);
    if (instruction.map != x86_instruction::opcode_map::one_byte)
        return {};
    for (const auto decode : {effect_of_push_or_pop, effect_of_branch, effect_of_arithmetic})
        if (const std::optional<frame_instruction> decoded = decode(instruction))
            return *decoded;
    return {};
}

} // namespace
} // namespace op::x86

namespace op {

std::optional<frame_instruction> decode_x86_64_for_frame(std::string_view code)
{
    const std::optional<x86_instruction> instruction = decode_x86_64(code);
    if (!instruction)
        return std::nullopt;
    frame_instruction decoded = x86::effect_of(*instruction);
    decoded.size = instruction->size;
    return decoded;
}

} // namespace op
