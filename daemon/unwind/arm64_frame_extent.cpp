// What AArch64 instructions do to sp and x29.
#include "daemon/unwind/frame_extent.h"
#include "libutil++/arch/arm64.h"
#include "libutil++/arch/encoding.h"

namespace op::arm64 {
namespace {

using effect = frame_instruction::kind;

/// Rd or Rt: the register that is computed, loaded or stored.
u32 target_register(u32 word)
{
    return bit_field(word, 4, 0);
}

/// Rn: the first operand, or the base of an address.
u32 source_register(u32 word)
{
    return bit_field(word, 9, 5);
}

std::optional<frame_instruction> effect_of_arithmetic(u32 word)
{
    constexpr instruction_encoding add_or_sub_immediate{0xbf800000, 0x91000000};
    // The other instructions in which the register 31 is sp, and can be the target.
    constexpr instruction_encoding add_or_sub_extended{0xbfe00000, 0x8b200000};
    constexpr instruction_encoding and_immediate{0xff800000, 0x92000000};
    constexpr instruction_encoding add_vector_lengths{0xffa0f800, 0x04205000};
    constexpr int subtracts_bit = 30, shifts_bit = 22, shift = 12;
    const u32 target = target_register(word);
    const u32 source = source_register(word);
    if (add_or_sub_extended.matches(word) || and_immediate.matches(word) || add_vector_lengths.matches(word))
        return frame_instruction{target == sp ? effect::lose_sp : effect::other};
    if (!add_or_sub_immediate.matches(word))
        return std::nullopt;

    const i64 amount = i64{bit_field(word, 21, 10)} << (has_bit(word, shifts_bit) ? shift : 0);
    const i64 offset = has_bit(word, subtracts_bit) ? -amount : amount;
    if (target == fp && source == sp)
        return frame_instruction{effect::set_distance, offset};
    if (target != sp)
        return std::nullopt;
    if (source == fp)
        return frame_instruction{effect::set_distance, -offset};
    return source == sp ? frame_instruction{effect::move_sp, offset} : frame_instruction{effect::lose_sp};
}

std::optional<frame_instruction> effect_of_load_or_store(u32 word)
{
    constexpr instruction_encoding ldp_x29{0xfe40001f, 0xa840001d};
    constexpr instruction_encoding pair_with_write_back{0x3a800000, 0x28800000};
    constexpr instruction_encoding single_with_write_back{0x3b200400, 0x38000400};
    constexpr int is_vector_bit = 26;
    if (source_register(word) != sp)
        return std::nullopt;
    if (ldp_x29.matches(word))
        return frame_instruction{effect::restore_fp};
    if (single_with_write_back.matches(word))
        return frame_instruction{effect::move_sp, sign_extended(bit_field(word, 20, 12), 9)};
    if (!pair_with_write_back.matches(word))
        return std::nullopt;
    // A pair's offset counts in registers.
    const u32 doublings = has_bit(word, is_vector_bit) ? bit_field(word, 31, 30) : bit_field(word, 31, 31);
    const i64 register_size = i64{sizeof(u32)} << doublings;
    return frame_instruction{effect::move_sp, register_size * sign_extended(bit_field(word, 21, 15), 7)};
}

std::optional<frame_instruction> effect_of_branch(u32 word)
{
    constexpr instruction_encoding b{0xfc000000, 0x14000000};
    constexpr instruction_encoding call{0xfc000000, 0x94000000};
    constexpr instruction_encoding call_by_register{0xfefff000, 0xd63f0000};
    constexpr instruction_encoding b_conditional{0xff000000, 0x54000000};
    constexpr instruction_encoding cbz_or_cbnz{0x7e000000, 0x34000000};
    constexpr instruction_encoding tbz_or_tbnz{0x7e000000, 0x36000000};
    constexpr instruction_encoding br{0xfefff000, 0xd61f0000};
    constexpr instruction_encoding ret{0xfffff000, 0xd65f0000};
    constexpr instruction_encoding brk{0xffe0001f, 0xd4200000};
    constexpr i64 unit = instruction_size;
    if (call.matches(word))
        return frame_instruction{effect::call, unit * sign_extended(word, 26)};
    if (call_by_register.matches(word))
        return frame_instruction{effect::indirect_call};
    if (b.matches(word))
        return frame_instruction{effect::jump, unit * sign_extended(word, 26)};
    if (b_conditional.matches(word) || cbz_or_cbnz.matches(word))
        return frame_instruction{effect::conditional_jump, unit * sign_extended(bit_field(word, 23, 5), 19)};
    if (tbz_or_tbnz.matches(word))
        return frame_instruction{effect::conditional_jump, unit * sign_extended(bit_field(word, 18, 5), 14)};
    if (br.matches(word))
        return frame_instruction{effect::indirect_jump};
    if (ret.matches(word) || brk.matches(word))
        return frame_instruction{effect::stop};
    return std::nullopt;
}

} // namespace
} // namespace op::arm64

namespace op {

std::optional<frame_instruction> decode_arm64_for_frame(std::string_view code)
{
    if (code.size() < arm64::instruction_size)
        return std::nullopt;
    for (const auto decode :
         {arm64::effect_of_arithmetic, arm64::effect_of_load_or_store, arm64::effect_of_branch})
        if (const std::optional<frame_instruction> decoded = decode(code_word_at(code, 0)))
            return decoded;
    return frame_instruction();
}

std::optional<frame_instruction> decode_arm64_flow(u64 pointer, const code_reader& code)
{
    if (pointer % arm64::instruction_size != 0)
        return std::nullopt;
    return decode_arm64_for_frame(code(link_address(pointer), arm64::instruction_size));
}

} // namespace op
