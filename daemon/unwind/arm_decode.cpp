#include "daemon/unwind/arm_decode.h"

#include "libutil++/arch/encoding.h"

namespace op {
namespace {

using arm_kind = arm_instruction::kind;

arm_instruction decode_short_thumb(u32 i)
{
    const auto as = [](arm_kind what, i64 value = 0) { return arm_instruction{what, value, 2}; };
    if ((i & 0xfe00) == 0xb400)
        return as(arm_kind::push, (i & 0xff) | (i & 0x100) << 6);
    if ((i & 0xfe00) == 0xbc00)
        return as(arm_kind::pop, (i & 0xff) | (i & 0x100) << 7);
    if ((i & 0xff00) == 0xb000)
        return as(arm_kind::adjust_sp, i64{i & 0x7f} * ((i & 0x80) != 0 ? -4 : 4));
    if ((i & 0xff00) == 0xaf00 || i == 0x466f)
        return as(arm_kind::set_fp, i == 0x466f ? 0 : i64{i & 0xff} * 4);
    if ((i & 0xff87) == 0x4486)
        return as(arm_kind::compute_lr);
    if ((i & 0xf800) == 0x4800)
        return as(arm_kind::load_literal, 4 + i64{i & 0xff} * 4);
    if ((i & 0xf800) == 0xe000)
        return as(arm_kind::jump, 4 + 2 * sign_extended(i & 0x7ff, 11));
    if ((i & 0xf000) == 0xd000 && (i & 0x0e00) != 0x0e00)
        return {arm_kind::jump, 4 + 2 * sign_extended(i & 0xff, 8), 2, true};
    if ((i & 0xf500) == 0xb100) // cbz and cbnz
        return {arm_kind::jump, 4 + 2 * i64{(i >> 3 & 0x1f) | (i >> 4 & 0x20)}, 2, true};
    if ((i & 0xff87) == 0x4700)
        return as(i == 0x4770 ? arm_kind::return_to_lr : arm_kind::indirect_jump);
    if ((i & 0xff87) == 0x4780)
        return as(arm_kind::call);
    if ((i & 0xff00) == 0xbf00 && (i & 0xf) != 0)
        return as(arm_kind::if_then, 4 - std::countr_zero(i & 0xf));
    // add or mov into sp or pc; udf
    const bool lost = (i & 0xfd85) == 0x4485 || (i & 0xff00) == 0xde00;
    return as(lost ? arm_kind::unknown : arm_kind::other);
}

u32 thumb_immediate(u32 a, u32 b)
{
    const u32 bits = (a & 0x400) << 1 | (b & 0x7000) >> 4 | (b & 0xff);
    const bool plain = (a & 0x200) != 0; // addw and subw
    return plain || bits < 0x100 ? bits : std::rotr(0x80 | (bits & 0x7f), static_cast<int>(bits >> 7));
}

/// A load or store that also moves sp. The return address is not followed through one.
arm_instruction write_back(u32 highest_register, u32 distance, bool upward)
{
    return {highest_register >= 13 ? arm_kind::unknown : arm_kind::adjust_sp,
            upward ? i64{distance} : -i64{distance}};
}

arm_instruction pair_from_stack(u32 first, u32 second, u32 offset)
{
    return {.what = arm_kind::load_pair,
            .value = offset,
            .first = static_cast<u8>(first),
            .second = static_cast<u8>(second)};
}

/// vpush and vpop have the same bits in both instruction sets.
std::optional<arm_instruction> decode_vector_stack(u32 word)
{
    if ((word & 0xffbf0e00) != 0xed2d0a00 && (word & 0xffbf0e00) != 0xecbd0a00)
        return std::nullopt;
    return arm_instruction{arm_kind::adjust_sp, i64{word & 0xff} * ((word & 0x01000000) != 0 ? -4 : 4)};
}

} // namespace

arm_instruction decode_thumb(u16 first_half, u16 second_half)
{
    const u32 a = first_half, b = second_half;
    if (a < 0xe800)
        return decode_short_thumb(a);
    if (a == 0xe92d || a == 0xe8bd)
        return {a == 0xe92d ? arm_kind::push : arm_kind::pop, b};
    if ((a == 0xf84d && (b & 0xfff) == 0xd04) || (a == 0xf85d && (b & 0xfff) == 0xb04))
        return {a == 0xf84d ? arm_kind::push : arm_kind::pop, i64{1} << (b >> 12)};
    if (a == 0xf8dd && b >> 12 == 14)
        return {arm_kind::load_lr, b & 0xfff};
    if ((a == 0xf84d || a == 0xf85d) && (b & 0x900) == 0x900) // str and ldr with write-back
        return write_back(b >> 12, b & 0xff, (b & 0x200) != 0);
    if (a == 0xf8df && b >> 12 < 13)
        return {arm_kind::load_literal, 4 + i64{b & 0xfff}};
    if (a == 0xe9dd)
        return pair_from_stack(b >> 12, b >> 8 & 0xf, (b & 0xff) * 4);
    if (const auto vector = decode_vector_stack(a << 16 | b))
        return *vector;
    if ((a & 0xf800) == 0xf000 && (b & 0xc000) == 0xc000)
        return {arm_kind::call};
    if ((a & 0xf800) == 0xf000 && (b & 0xd000) == 0x9000) {
        const u32 sign = a >> 10 & 1;
        const u32 bits = sign << 23 | (~(b >> 13 ^ sign) & 1) << 22 | (~(b >> 11 ^ sign) & 1) << 21 |
                         (a & 0x3ff) << 11 | (b & 0x7ff);
        return {arm_kind::jump, 4 + 2 * sign_extended(bits, 24)};
    }
    if ((a & 0xf800) == 0xf000 && (b & 0xd000) == 0x8000 && (a & 0x0380) != 0x0380) {
        const u32 bits =
            (a >> 10 & 1) << 19 | (b >> 11 & 1) << 18 | (b >> 13 & 1) << 17 | (a & 0x3f) << 11 | (b & 0x7ff);
        return {arm_kind::jump, 4 + 2 * sign_extended(bits, 20), 4, true};
    }
    if (a == 0xe8df && (b & 0xffe0) == 0xf000)
        return {arm_kind::table_jump, (b & 0x10) != 0 ? 2 : 1};
    const bool into_sp = (b & 0x8f00) == 0x0d00;
    if (into_sp && ((a & 0xfbef) == 0xf10d || (a & 0xfbff) == 0xf20d))
        return {arm_kind::adjust_sp, thumb_immediate(a, b)};
    if (into_sp && ((a & 0xfbef) == 0xf1ad || (a & 0xfbff) == 0xf2ad))
        return {arm_kind::adjust_sp, -i64{thumb_immediate(a, b)}};
    if ((a & 0xff7f) == 0xe96d || (a & 0xff7f) == 0xe87d) // strd and ldrd with write-back
        return write_back(std::max(b >> 12, b >> 8 & 0xf), (b & 0xff) * 4, (a & 0x80) != 0);
    const bool table_branch = (a & 0xfff0) == 0xe8d0 && (b & 0xffe0) == 0xf000;
    const bool loads_pc = (a & 0xff70) == 0xf850 && b >> 12 == 15;
    const bool computes_sp = into_sp && ((a & 0xf800) == 0xf000 || (a & 0xfe00) == 0xea00);
    return {table_branch || loads_pc || computes_sp ? arm_kind::unknown : arm_kind::other};
}

arm_instruction decode_arm(u32 word)
{
    if (constexpr u32 always = 0xe; word >> 28 < always) {
        arm_instruction plain = decode_arm((word & 0x0fffffff) | always << 28);
        plain.conditional = true;
        return plain;
    }
    const u32 target = word >> 12 & 0xf;
    const u32 immediate = std::rotr(word & 0xff, static_cast<int>(word >> 7 & 0x1e));
    if (word >> 25 == 0x7d || word >> 24 == 0xeb || (word & 0xfffffff0) == 0xe12fff30)
        return {arm_kind::call};
    if (word >> 28 != 0xe)
        return {};
    if (word >> 16 == 0xe92d || word >> 16 == 0xe8bd)
        return {word >> 16 == 0xe92d ? arm_kind::push : arm_kind::pop, word & 0xffff};
    if ((word & 0xffff0fff) == 0xe52d0004 || (word & 0xffff0fff) == 0xe49d0004)
        return {word >> 16 == 0xe52d ? arm_kind::push : arm_kind::pop, i64{1} << (word >> 12 & 0xf)};
    if (word >> 12 == 0xe28dd || word >> 12 == 0xe24dd)
        return {arm_kind::adjust_sp, word >> 12 == 0xe28dd ? i64{immediate} : -i64{immediate}};
    if (word >> 12 == 0xe28db || word == 0xe1a0b00d)
        return {arm_kind::set_fp, word == 0xe1a0b00d ? 0 : immediate};
    if (word >> 12 == 0xe59de)
        return {arm_kind::load_lr, word & 0xfff};
    const bool is_pre_indexed_store = (word & 0xff7f0000) == 0xe52d0000;
    const bool is_post_indexed_load = (word & 0xff7f0000) == 0xe41d0000;
    if (is_pre_indexed_store || is_post_indexed_load)
        return write_back(target, word & 0xfff, (word & 0x00800000) != 0);
    if ((word & 0xffff10f0) == 0xe1cd00d0)
        return pair_from_stack(target, target + 1, (word >> 4 & 0xf0) | (word & 0xf));
    if (word >> 16 == 0xe59f && target < 13)
        return {arm_kind::load_literal, 8 + i64{word & 0xfff}};
    if (word >> 24 == 0xea)
        return {arm_kind::jump, 8 + 4 * sign_extended(word & 0xffffff, 24)};
    if (word >> 12 == 0xe08ff) // add pc, pc, rN enters a row of instructions, and its first stands for all
        return {arm_kind::jump, 8};
    if (word == 0xe12fff1e || word == 0xe1a0f00e)
        return {arm_kind::return_to_lr};
    if ((word & 0xfffffff0) == 0xe12fff10)
        return {arm_kind::indirect_jump};
    if (const auto vector = decode_vector_stack(word))
        return *vector;
    const bool is_hint = (word & 0x0fff0000) == 0x03200000;
    const bool is_multiply = (word & 0x0f0000f0) == 0x00000090 || (word & 0x0e000010) == 0x06000010;
    const bool writes_sp_or_pc =
        (word & 0x08000000) == 0 && (target == 13 || target == 15) && !is_hint && !is_multiply;
    const bool writes_back_sp = (word & 0x080f0000) == 0x000d0000 &&
                                ((word & 0x04000000) != 0 || (word & 0x02000090) == 0x90) &&
                                ((word & 0x01000000) == 0 || (word & 0x00200000) != 0);
    return {writes_sp_or_pc || writes_back_sp ? arm_kind::unknown : arm_kind::other};
}

arm_instruction decode_at(const code_reader& code, u64 address, bool thumb)
{
    const auto first = read_code<u16>(code, address);
    const u16 rest = read_code<u16>(code, address + 2).value_or(0);
    if (!first)
        return {arm_kind::unknown};
    return thumb ? decode_thumb(*first, rest) : decode_arm(u32{rest} << 16 | *first);
}

} // namespace op
