#pragma once

#include "daemon/unwind/code_reader.h"

namespace op {

/// What a 32-bit ARM or Thumb instruction does to the stack or the flow. All else is `other`,
/// as is a conditional instruction, which is taken as not executed.
struct arm_instruction {
    enum class kind : u8 {
        other,
        push,      ///< `value` is the register mask
        pop,       ///< the same; it returns if the mask holds the pc
        adjust_sp, ///< sp += value
        set_fp,    ///< r7 or r11 = sp + value
        load_lr,   ///< lr = *(sp + value)
        jump,      ///< `value` is the distance from this instruction
        call,
        return_to_lr,
        if_then, ///< the next `value` instructions are conditional
        unknown, ///< it changes sp or pc in a way that is not followed
    };
    kind what = kind::other;
    i64 value = 0;
    u8 size = 4;
};

arm_instruction decode_thumb(u16 first_half, u16 second_half);
arm_instruction decode_arm(u32 word);

/// A sample's registers do not say which instruction set was running. Nearly all ARM instructions start with
/// the condition "always", and few pairs of Thumb instructions look like that.
bool looks_like_thumb(link_address address, const code_reader& code);

} // namespace op
