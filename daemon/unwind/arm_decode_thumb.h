#pragma once

#include "daemon/unwind/arm_decode_shared.h"

/// The two halves of the Thumb decoder.
namespace op::arm::thumb {

/// The size of a narrow instruction, and the unit of branch distances.
constexpr u8 halfword_size = 2;
/// A Thumb instruction that reads the pc gets its own address plus this.
constexpr i64 pc_offset = 4;

/// For an instruction of 2 bytes.
arm_instruction decode_narrow(u16 half);
/// For one of 4 bytes. Its first halfword is in the upper half of `word`, as the manual writes it.
arm_instruction decode_wide(u32 word);
/// Of a branch or a call of 4 bytes, in halfwords.
i64 wide_branch_distance(u32 word, bool is_conditional);

inline arm_instruction jump_by_halfwords(i64 halfwords, bool is_conditional)
{
    return {
        .what = effect::jump, .value = pc_offset + halfword_size * halfwords, .conditional = is_conditional};
}

} // namespace op::arm::thumb
