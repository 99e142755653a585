// The Thumb instructions of 2 bytes.
#include "daemon/unwind/arm_decode_thumb.h"

namespace op::arm::thumb {
namespace {

std::optional<arm_instruction> decode_narrow_stack_use(u32 half)
{
    constexpr instruction_encoding push{0xfe00, 0xb400};        // push {any of r0-r7, and lr if bit 8 is set}
    constexpr instruction_encoding pop{0xfe00, 0xbc00};         // pop {any of r0-r7, and pc if bit 8 is set}
    constexpr instruction_encoding add_to_sp{0xff80, 0xb000};   // add sp, #imm7 * 4
    constexpr instruction_encoding sub_from_sp{0xff80, 0xb080}; // sub sp, #imm7 * 4
    constexpr instruction_encoding add_fp_sp{0xff00, 0xaf00};   // add r7, sp, #imm8 * 4
    constexpr u32 mov_fp_sp = 0x466f;
    const u32 imm7 = bit_field(half, 6, 0);
    const u32 imm8 = bit_field(half, 7, 0);
    if (push.matches(half))
        return arm_instruction{effect::push, imm8 | bit_field(half, 8, 8) << lr};
    if (pop.matches(half))
        return arm_instruction{effect::pop, imm8 | bit_field(half, 8, 8) << pc};
    if (add_to_sp.matches(half))
        return arm_instruction{effect::adjust_sp, i64{imm7} * word_size};
    if (sub_from_sp.matches(half))
        return arm_instruction{effect::adjust_sp, -i64{imm7} * word_size};
    if (add_fp_sp.matches(half))
        return arm_instruction{effect::set_fp, i64{imm8} * word_size};
    if (half == mov_fp_sp)
        return arm_instruction{effect::set_fp, 0};
    return std::nullopt;
}

std::optional<arm_instruction> decode_narrow_branch(u32 half)
{
    constexpr instruction_encoding b{0xf800, 0xe000};
    constexpr instruction_encoding b_conditional{0xf000, 0xd000};
    constexpr instruction_encoding udf_or_svc{0xfe00, 0xde00}; // they take the place of two conditions
    constexpr instruction_encoding cbz_or_cbnz{0xf500, 0xb100};
    constexpr instruction_encoding bx{0xff87, 0x4700};
    constexpr instruction_encoding blx{0xff87, 0x4780};
    constexpr u32 bx_lr = 0x4770;
    if (b.matches(half))
        return jump_by_halfwords(sign_extended(half, 11), false);
    if (b_conditional.matches(half) && !udf_or_svc.matches(half))
        return jump_by_halfwords(sign_extended(half, 8), true);
    if (cbz_or_cbnz.matches(half))
        return jump_by_halfwords(bit_field(half, 9, 9) << 5 | bit_field(half, 7, 3), true);
    if (half == bx_lr)
        return arm_instruction{effect::return_to_lr};
    if (bx.matches(half))
        return arm_instruction{effect::indirect_jump};
    if (blx.matches(half))
        return arm_instruction{effect::call};
    return std::nullopt;
}

arm_instruction decode_narrow_effect(u32 half)
{
    for (const auto decode : {decode_narrow_stack_use, decode_narrow_branch})
        if (const std::optional<arm_instruction> decoded = decode(half))
            return *decoded;

    constexpr instruction_encoding add_to_lr{0xff87, 0x4486};   // add lr, rm
    constexpr instruction_encoding ldr_literal{0xf800, 0x4800}; // ldr rt, [pc, #imm8 * 4]
    constexpr instruction_encoding it_or_hint{0xff00, 0xbf00};
    constexpr instruction_encoding add_or_mov_to_sp_or_pc{0xfd85, 0x4485};
    constexpr instruction_encoding udf{0xff00, 0xde00};
    if (add_to_lr.matches(half))
        return {effect::compute_lr};
    if (ldr_literal.matches(half))
        return {effect::load_literal, pc_offset + i64{bit_field(half, 7, 0)} * word_size};
    // The lowest bit that is set in IT's mask gives the length of its block. A hint, such as nop, has none.
    constexpr int longest_it_block = 4;
    const u32 it_mask = bit_field(half, 3, 0);
    if (it_or_hint.matches(half) && it_mask != 0)
        return {effect::if_then, longest_it_block - std::countr_zero(it_mask)};
    const bool loses_track = add_or_mov_to_sp_or_pc.matches(half) || udf.matches(half);
    return {loses_track ? effect::unknown : effect::other};
}

} // namespace

arm_instruction decode_narrow(u16 half)
{
    arm_instruction decoded = decode_narrow_effect(half);
    decoded.size = halfword_size;
    return decoded;
}

} // namespace op::arm::thumb
