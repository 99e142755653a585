#pragma once

#include "daemon/unwind/arm_decode.h"
#include "libutil++/arch/arm.h"

/// What the decoders of ARM and Thumb instructions have in common.
namespace op::arm {

using effect = arm_instruction::kind;

/// The push or pop of a single register.
inline arm_instruction transfer_of_one(effect push_or_pop, u32 reg)
{
    return {push_or_pop, i64{1} << reg};
}

/// A load or store that also moves sp. The values of sp, lr and pc are not followed through one.
inline arm_instruction transfer_with_write_back(u32 highest_register, u32 distance, bool is_upward)
{
    return {highest_register >= sp ? effect::unknown : effect::adjust_sp,
            is_upward ? i64{distance} : -i64{distance}};
}

inline arm_instruction load_of_pair(u32 first, u32 second, u32 offset_from_sp)
{
    return {.what = effect::load_pair,
            .value = offset_from_sp,
            .first = static_cast<u8>(first),
            .second = static_cast<u8>(second)};
}

/// vpush and vpop have the same bits in both instruction sets.
inline std::optional<arm_instruction> decode_vpush_or_vpop(u32 word)
{
    constexpr instruction_encoding vpush{0xffbf0e00, 0xed2d0a00};
    constexpr instruction_encoding vpop{0xffbf0e00, 0xecbd0a00};
    const i64 bytes = i64{bit_field(word, 7, 0)} * word_size;
    if (vpush.matches(word))
        return arm_instruction{effect::adjust_sp, -bytes};
    if (vpop.matches(word))
        return arm_instruction{effect::adjust_sp, bytes};
    return std::nullopt;
}

} // namespace op::arm
