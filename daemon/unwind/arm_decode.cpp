#include "daemon/unwind/arm_decode.h"

#include "daemon/unwind/arm_decode_thumb.h"

namespace op {

arm_instruction decode_thumb(u16 first_half, u16 second_half)
{
    constexpr u16 lowest_start_of_wide_instruction = 0xe800;
    if (first_half < lowest_start_of_wide_instruction)
        return arm::thumb::decode_narrow(first_half);
    return arm::thumb::decode_wide(u32{first_half} << 16 | second_half);
}

arm_instruction decode_at(const code_reader& code, u64 address, bool is_thumb)
{
    const std::optional<u16> first_half = read_code<u16>(code, address);
    if (!first_half)
        return {arm_instruction::kind::unknown};
    const u16 second_half = read_code<u16>(code, address + sizeof(u16)).value_or(0);
    if (is_thumb)
        return decode_thumb(*first_half, second_half);
    return decode_arm(u32{second_half} << 16 | *first_half);
}

} // namespace op
