#pragma once

#include "daemon/unwind/code_reader.h"

/// Decodes 32-bit ARM code as far as unwinding needs. There are two instruction sets: ARM (A32), whose
/// instructions have 4 bytes, and Thumb, whose instructions have 2 or 4.
namespace op {

/// What an instruction does to the stack or to the flow of control.
struct arm_instruction {
    enum class kind : u8 {
        other,         ///< nothing that matters here
        push,          ///< `value` has a bit for each register
        pop,           ///< the same; it returns if it pops the pc
        adjust_sp,     ///< sp += value
        set_fp,        ///< fp = sp + value, where fp is r7 in Thumb code and r11 in ARM code
        load_lr,       ///< lr = *(sp + value)
        compute_lr,    ///< lr += a register, as in a switch that then jumps with what looks like a return
        load_pair,     ///< first = *(sp + value); second = *(sp + value + 4)
        load_literal,  ///< reads data at this instruction's address, rounded down to a word, + value
        jump,          ///< to this instruction's address + value
        table_jump,    ///< by a table that follows, with entries of `value` bytes
        indirect_jump, ///< to a register: a tail call, or a switch
        call,
        return_to_lr,
        if_then, ///< Thumb's IT: the next `value` instructions are conditional
        unknown, ///< it changes sp or pc in a way that is not followed
    };
    kind what = kind::other;
    i64 value = 0;
    u8 size = 4;              ///< in bytes
    bool conditional = false; ///< by its own encoding; an earlier `if_then` is not seen here
    u8 first = 0, second = 0; ///< the registers of `load_pair`
};

/// `second_half` is ignored if the instruction has only 2 bytes.
arm_instruction decode_thumb(u16 first_half, u16 second_half);
arm_instruction decode_arm(u32 word);
/// `unknown` where there is no code.
arm_instruction decode_at(const code_reader& code, u64 address, bool is_thumb);

/// A sample's registers do not say which instruction set was running, so the words nearby decide.
bool looks_like_thumb(link_address address, const code_reader& code);

} // namespace op
