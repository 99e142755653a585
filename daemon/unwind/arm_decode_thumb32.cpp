// The Thumb instructions of 4 bytes.
#include "daemon/unwind/arm_decode_thumb.h"

namespace op::arm::thumb {
namespace {

/// Rt: the register that is loaded or stored.
u32 transferred_register(u32 word)
{
    return bit_field(word, 15, 12);
}

std::optional<arm_instruction> decode_wide_push_or_pop(u32 word)
{
    constexpr instruction_encoding push_list{0xffff0000, 0xe92d0000}; // stmdb sp!, {...}
    constexpr instruction_encoding pop_list{0xffff0000, 0xe8bd0000};  // ldmia sp!, {...}
    constexpr instruction_encoding push_one{0xffff0fff, 0xf84d0d04};  // str rt, [sp, #-4]!
    constexpr instruction_encoding pop_one{0xffff0fff, 0xf85d0b04};   // ldr rt, [sp], #4
    if (push_list.matches(word) || pop_list.matches(word))
        return arm_instruction{push_list.matches(word) ? effect::push : effect::pop, bit_field(word, 15, 0)};
    if (push_one.matches(word) || pop_one.matches(word))
        return transfer_of_one(push_one.matches(word) ? effect::push : effect::pop,
                               transferred_register(word));
    return decode_vpush_or_vpop(word);
}

std::optional<arm_instruction> decode_single_transfer(u32 word)
{
    constexpr instruction_encoding ldr_lr{0xfffff000, 0xf8dde000};          // ldr lr, [sp, #imm12]
    constexpr instruction_encoding with_write_back{0xffef0900, 0xf84d0900}; // ldr or str; sp += or -= imm8
    constexpr instruction_encoding ldr_literal{0xffff0000, 0xf8df0000};     // ldr rt, [pc, #imm12]
    constexpr int upward_bit = 9;
    const u32 reg = transferred_register(word);
    const u32 imm12 = bit_field(word, 11, 0);
    if (ldr_lr.matches(word))
        return arm_instruction{effect::load_lr, imm12};
    if (with_write_back.matches(word))
        return transfer_with_write_back(reg, bit_field(word, 7, 0), has_bit(word, upward_bit));
    if (ldr_literal.matches(word) && reg < sp)
        return arm_instruction{effect::load_literal, pc_offset + imm12};
    return std::nullopt;
}

std::optional<arm_instruction> decode_pair_transfer(u32 word)
{
    constexpr instruction_encoding ldrd{0xffff0000, 0xe9dd0000};              // ldrd rt, rt2, [sp, #n]
    constexpr instruction_encoding strd_pre_indexed{0xff7f0000, 0xe96d0000};  // strd rt, rt2, [sp, #+-n]!
    constexpr instruction_encoding ldrd_post_indexed{0xff7f0000, 0xe87d0000}; // ldrd rt, rt2, [sp], #+-n
    constexpr int upward_bit = 23;
    const u32 first = transferred_register(word);
    const u32 second = bit_field(word, 11, 8);
    const u32 offset = bit_field(word, 7, 0) * word_size;
    if (ldrd.matches(word))
        return load_of_pair(first, second, offset);
    if (strd_pre_indexed.matches(word) || ldrd_post_indexed.matches(word))
        return transfer_with_write_back(std::max(first, second), offset, has_bit(word, upward_bit));
    return std::nullopt;
}

/// The manual's ThumbExpandImm, without the patterns that repeat a byte: no frame has such a size.
u32 expanded_immediate(u32 imm12)
{
    constexpr u32 largest_plain = 0xff, leading_one = 0x80;
    if (imm12 <= largest_plain)
        return imm12;
    return std::rotr(leading_one | bit_field(imm12, 6, 0), static_cast<int>(bit_field(imm12, 11, 7)));
}

std::optional<arm_instruction> decode_wide_stack_arithmetic(u32 word)
{
    constexpr instruction_encoding add{0xfbef8f00, 0xf10d0d00};  // add.w sp, sp, #expanded imm12
    constexpr instruction_encoding sub{0xfbef8f00, 0xf1ad0d00};  // sub.w sp, sp, #expanded imm12
    constexpr instruction_encoding addw{0xfbff8f00, 0xf20d0d00}; // addw sp, sp, #imm12
    constexpr instruction_encoding subw{0xfbff8f00, 0xf2ad0d00}; // subw sp, sp, #imm12
    const u32 imm12 = bit_field(word, 26, 26) << 11 | bit_field(word, 14, 12) << 8 | bit_field(word, 7, 0);
    if (add.matches(word))
        return arm_instruction{effect::adjust_sp, expanded_immediate(imm12)};
    if (sub.matches(word))
        return arm_instruction{effect::adjust_sp, -i64{expanded_immediate(imm12)}};
    if (addw.matches(word))
        return arm_instruction{effect::adjust_sp, imm12};
    if (subw.matches(word))
        return arm_instruction{effect::adjust_sp, -i64{imm12}};
    return std::nullopt;
}

std::optional<arm_instruction> decode_wide_branch(u32 word)
{
    constexpr instruction_encoding bl_or_blx{0xf800c000, 0xf000c000};
    constexpr instruction_encoding b{0xf800d000, 0xf0009000};
    constexpr instruction_encoding b_conditional{0xf800d000, 0xf0008000};
    constexpr instruction_encoding system_control{0xfb80d000, 0xf3808000}; // in the place of two conditions
    constexpr instruction_encoding tbb{0xfffffff0, 0xe8dff000};            // tbb [pc, rm]
    constexpr instruction_encoding tbh{0xfffffff0, 0xe8dff010};            // tbh [pc, rm, lsl #1]
    if (bl_or_blx.matches(word))
        return arm_instruction{effect::call};
    if (b.matches(word))
        return jump_by_halfwords(wide_branch_distance(word, false), false);
    if (b_conditional.matches(word) && !system_control.matches(word))
        return jump_by_halfwords(wide_branch_distance(word, true), true);
    if (tbb.matches(word))
        return arm_instruction{effect::table_jump, 1};
    if (tbh.matches(word))
        return arm_instruction{effect::table_jump, halfword_size};
    return std::nullopt;
}

bool changes_sp_or_pc_otherwise(u32 word)
{
    constexpr instruction_encoding encodings[] = {
        {0xfff0ffe0, 0xe8d0f000}, // tbb or tbh, with a table elsewhere
        {0xff70f000, 0xf850f000}, // ldr pc, ...
        {0xf8008f00, 0xf0000d00}, // sp = any operation with a constant
        {0xfe008f00, 0xea000d00}, // sp = any operation on registers
    };
    return std::ranges::any_of(encodings,
                               [&](instruction_encoding encoding) { return encoding.matches(word); });
}

} // namespace

/// The fields have the manual's names.
i64 wide_branch_distance(u32 word, bool is_conditional)
{
    const u32 sign = bit_field(word, 26, 26);
    const u32 j1 = bit_field(word, 13, 13);
    const u32 j2 = bit_field(word, 11, 11);
    const u32 imm11 = bit_field(word, 10, 0);
    if (is_conditional) {
        const u32 imm6 = bit_field(word, 21, 16);
        return sign_extended(sign << 19 | j2 << 18 | j1 << 17 | imm6 << 11 | imm11, 20);
    }
    const u32 i1 = j1 == sign ? 1 : 0;
    const u32 i2 = j2 == sign ? 1 : 0;
    const u32 imm10 = bit_field(word, 25, 16);
    return sign_extended(sign << 23 | i1 << 22 | i2 << 21 | imm10 << 11 | imm11, 24);
}

arm_instruction decode_wide(u32 word)
{
    for (const auto decode : {decode_wide_push_or_pop, decode_single_transfer, decode_pair_transfer,
                              decode_wide_stack_arithmetic, decode_wide_branch})
        if (const std::optional<arm_instruction> decoded = decode(word))
            return *decoded;
    return {changes_sp_or_pc_otherwise(word) ? effect::unknown : effect::other};
}

} // namespace op::arm::thumb
