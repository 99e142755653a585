#pragma once

#include "daemon/unwind/code_reader.h"

namespace op {

/// What a 32-bit ARM or Thumb instruction does to the stack or the flow. All else is `other`.
struct arm_instruction {
    enum class kind : u8 {
        other,
        push,          ///< `value` is the register mask
        pop,           ///< the same; it returns if the mask holds the pc
        adjust_sp,     ///< sp += value
        set_fp,        ///< r7 or r11 = sp + value
        load_lr,       ///< lr = *(sp + value)
        compute_lr,    ///< as for a switch, which then jumps with what looks like a return
        load_pair,     ///< first = *(sp + value); second = *(sp + value + 4)
        load_literal,  ///< `value` is the distance of a word of data from this instruction's word
        jump,          ///< `value` is the distance from this instruction
        table_jump,    ///< by a table that follows, with entries of `value` bytes
        indirect_jump, ///< to a register: a tail call, or a switch
        call,
        return_to_lr,
        if_then, ///< the next `value` instructions are conditional
        unknown, ///< it changes sp or pc in a way that is not followed
    };
    kind what = kind::other;
    i64 value = 0;
    u8 size = 4;
    bool conditional = false; ///< by its own encoding; an earlier `if_then` is not seen here
    u8 first = 0, second = 0; ///< the registers of `load_pair`
};

arm_instruction decode_thumb(u16 first_half, u16 second_half);
arm_instruction decode_arm(u32 word);
/// `unknown` where there is no code.
arm_instruction decode_at(const code_reader& code, u64 address, bool thumb);

/// A sample's registers do not say which instruction set was running, so the words nearby decide.
bool looks_like_thumb(link_address address, const code_reader& code);

} // namespace op
