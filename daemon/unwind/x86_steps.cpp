// x86 instructions as code_steps.
#include "daemon/unwind/code_step.h"
#include "daemon/unwind/x86_decode.h"
#include "libutil++/arch/encoding.h"

namespace op::x86 {
namespace {

using move_kind = register_move::kind;
using step_flow = code_step::flow;

/// Builds the step of one instruction. Each of its add_ functions says whether it knew the opcode.
class step_builder {
public:
    step_builder(const x86_instruction& instruction, i64 word_size)
        : in_(instruction), word_(word_size), sp_(number_of(4)), fp_(number_of(5))
    {
        step_.size = instruction.size;
        step_.distance = i64{instruction.size} + static_cast<i32>(instruction.immediate);
    }

    code_step build()
    {
        if (in_.map == x86_instruction::opcode_map::two_bytes)
            add_two_byte_opcode();
        else if (in_.map == x86_instruction::opcode_map::one_byte && !add_push_or_pop() && !add_branch() &&
                 !add_transfer())
            add_arithmetic();
        return step_;
    }

private:
    /// Its operation is inc, dec, call, jmp or push.
    static constexpr u8 mixed_opcode = 0xff;

    /// DWARF's number for a register of the encoding.
    u8 number_of(u8 encoded) const
    {
        constexpr u8 of_x86_64[] = {0, 2, 1, 3, 7, 6, 4, 5};
        if (encoded == x86_instruction::no_register)
            return register_move::untracked;
        return word_ == sizeof(u64) && encoded < std::size(of_x86_64) ? of_x86_64[encoded] : encoded;
    }

    /// For the opcodes that stand for a group of operations.
    u32 operation() const { return bit_field(in_.reg, 2, 0); }
    bool is_mixed(u32 wanted) const { return in_.opcode == mixed_opcode && operation() == wanted; }
    bool has_whole_words() const { return in_.is_wide || word_ == sizeof(u32); }

    void push(u8 reg)
    {
        step_.add({move_kind::store, reg, sp_, -word_});
        step_.add({move_kind::copy, sp_, sp_, -word_});
    }

    void pop(u8 reg)
    {
        step_.add({move_kind::copy, sp_, sp_, word_});
        step_.add({move_kind::load, reg, sp_, -word_});
    }

    bool add_push_or_pop()
    {
        constexpr instruction_encoding push_register{0xf8, 0x50}, pop_register{0xf8, 0x58};
        constexpr instruction_encoding push_immediate{0xfd, 0x68};
        constexpr u8 push_flags = 0x9c, pop_flags = 0x9d, pop_operand = 0x8f, leave = 0xc9;
        constexpr u32 push_operation = 6;
        const u8 opcode = in_.opcode;
        if (push_register.matches(opcode)) {
            push(number_of(in_.opcode_register));
        } else if (pop_register.matches(opcode)) {
            pop(number_of(in_.opcode_register));
        } else if (push_immediate.matches(opcode) || opcode == push_flags || is_mixed(push_operation)) {
            push(register_move::untracked);
        } else if (opcode == pop_flags || opcode == pop_operand) {
            pop(number_of(in_.direct));
        } else if (opcode == leave) {
            step_.add({move_kind::copy, sp_, fp_, 0});
            pop(fp_);
        }
        return !step_.moves().empty();
    }

    bool add_branch()
    {
        constexpr instruction_encoding short_jcc{0xf0, 0x70}, loop_or_jrcxz{0xfc, 0xe0}, jmp{0xfd, 0xe9};
        constexpr u8 call = 0xe8, ret = 0xc3, ret_and_pop = 0xc2, int3 = 0xcc, interrupt = 0xcd, hlt = 0xf4;
        constexpr u8 nop = 0x90, system_call_vector = 0x80;
        constexpr u32 call_operation = 2, jmp_operation = 4;
        const u8 opcode = in_.opcode;
        if (short_jcc.matches(opcode) || loop_or_jrcxz.matches(opcode))
            step_.then = step_flow::conditional_jump;
        else if (jmp.matches(opcode))
            step_.then = step_flow::jump;
        else if (is_mixed(jmp_operation))
            step_.then = step_flow::indirect_jump;
        else if (opcode == call && in_.immediate == 0) // how 32-bit code finds its own address
            push(register_move::untracked);
        else if (opcode == call)
            step_.then = step_flow::call;
        else if (is_mixed(call_operation))
            step_.then = step_flow::indirect_call;
        else if (opcode == ret || opcode == ret_and_pop)
            step_.then = step_flow::leave;
        else if (opcode == interrupt && static_cast<u8>(in_.immediate) == system_call_vector)
            step_.then = step_flow::system_call;
        else if (opcode == int3 || opcode == interrupt || opcode == hlt)
            step_.then = step_flow::trap;
        else if (opcode == nop && in_.opcode_register == 0)
            step_.then = step_flow::padding;
        else
            return false;
        // No 64-bit ABI lets a callee pop its arguments, so its caller's code would be misread.
        if (opcode == ret_and_pop && word_ == sizeof(u64))
            step_.add({move_kind::clobber, sp_});
        return true;
    }

    /// Half of a word is no address, but may be a result or a constant.
    void copy(u8 target, u8 source, i64 offset)
    {
        const bool cuts_address = !has_whole_words() && (source == sp_ || source == fp_);
        step_.add({cuts_address ? move_kind::clobber : move_kind::copy, target, source, offset});
    }

    bool add_transfer()
    {
        constexpr u8 xchg = 0x87, mov_to_operand = 0x89, mov_to_register = 0x8b, lea = 0x8d, mov_to_al = 0xb0;
        constexpr u8 immediate_to_operand = 0xc7;
        constexpr instruction_encoding immediate_to_register{0xf8, 0xb8}, xchg_with_ax{0xf8, 0x90};
        const u8 opcode = in_.opcode;
        const u8 reg = number_of(in_.reg), direct = number_of(in_.direct), base = number_of(in_.base);
        const bool is_in_memory = in_.direct == x86_instruction::no_register;
        if (opcode == mov_to_operand && is_in_memory) {
            step_.add({move_kind::store, has_whole_words() ? reg : register_move::untracked, base,
                       in_.displacement});
        } else if (opcode == mov_to_operand) {
            copy(direct, reg, 0);
        } else if (opcode == mov_to_register && is_in_memory) {
            step_.add(
                {has_whole_words() ? move_kind::load : move_kind::clobber, reg, base, in_.displacement});
        } else if (opcode == mov_to_register) {
            copy(reg, direct, 0);
        } else if (opcode == lea) {
            copy(reg, base, in_.displacement);
        } else if (opcode == immediate_to_operand) {
            step_.add({.what = move_kind::constant, .reg = direct, .offset = in_.immediate});
        } else if (immediate_to_register.matches(opcode) || opcode == mov_to_al) {
            step_.add({.what = move_kind::constant,
                       .reg = number_of(in_.opcode_register),
                       .offset = in_.immediate});
        } else if (opcode == xchg) {
            step_.add({move_kind::clobber, reg});
            step_.add({move_kind::clobber, direct});
        } else if (xchg_with_ax.matches(opcode)) {
            step_.add({move_kind::clobber, number_of(in_.opcode_register)});
        }
        return !step_.moves().empty();
    }

    /// add, or, adc, sbb, and, sub, xor and cmp, whose operation is in bits 5:3 or else in ModRM.
    void add_arithmetic()
    {
        constexpr instruction_encoding into_operand{0xc7, 0x01}, into_register{0xc7, 0x03},
            with_immediate{0xfd, 0x81};
        constexpr u32 add = 0, sub = 5, exclusive_or = 6, cmp = 7;
        const bool has_immediate = with_immediate.matches(in_.opcode);
        const bool is_on_register = into_register.matches(in_.opcode);
        const u32 which = has_immediate ? operation() : bit_field(in_.opcode, 5, 3);
        if (which == cmp || (!has_immediate && !is_on_register && !into_operand.matches(in_.opcode)))
            return;
        const u8 target = number_of(is_on_register ? in_.reg : in_.direct);
        if (has_immediate && (which == add || which == sub))
            copy(target, target, which == add ? in_.immediate : -in_.immediate);
        else if (!has_immediate && which == exclusive_or && in_.reg == in_.direct)
            step_.add({move_kind::constant, target});
        else
            step_.add({move_kind::clobber, target});
    }

    void add_two_byte_opcode()
    {
        constexpr instruction_encoding long_jcc{0xf0, 0x80}, cmov{0xf0, 0x40}, widening_mov{0xf6, 0xb6};
        constexpr u8 syscall = 0x05, ud2 = 0x0b, long_nop = 0x1f;
        if (long_jcc.matches(in_.opcode))
            step_.then = step_flow::conditional_jump;
        else if (in_.opcode == syscall)
            step_.then = step_flow::system_call;
        else if (in_.opcode == ud2)
            step_.then = step_flow::trap;
        else if (in_.opcode == long_nop)
            step_.then = step_flow::padding;
        else if (cmov.matches(in_.opcode) || widening_mov.matches(in_.opcode))
            step_.add({move_kind::clobber, number_of(in_.reg)});
    }

    const x86_instruction& in_;
    const i64 word_;
    const u8 sp_, fp_;
    code_step step_;
};

} // namespace
} // namespace op::x86

namespace op {

std::optional<code_step> decode_x86_64_step(std::string_view code)
{
    const std::optional<x86_instruction> instruction = decode_x86_64(code);
    return instruction ? std::optional(x86::step_builder(*instruction, sizeof(u64)).build()) : std::nullopt;
}

std::optional<code_step> decode_x86_step(std::string_view code)
{
    const std::optional<x86_instruction> instruction = decode_x86_32(code);
    return instruction ? std::optional(x86::step_builder(*instruction, sizeof(u32)).build()) : std::nullopt;
}

} // namespace op
