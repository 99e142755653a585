// The ARM instruction set. The encodings below have the condition "always" in their top 4 bits.
#include "daemon/unwind/arm_decode_shared.h"

namespace op::arm::a32 {
namespace {

constexpr u32 always = 0xe;

/// Bits of loads and stores, which the manual calls P, U and W.
constexpr int pre_indexed_bit = 24, upward_bit = 23, write_back_bit = 21;

/// Rd or Rt: the register that is computed, loaded or stored.
u32 target_register(u32 word)
{
    return bit_field(word, 15, 12);
}

std::optional<arm_instruction> decode_push_or_pop(u32 word)
{
    constexpr instruction_encoding push_list{0xffff0000, 0xe92d0000}; // stmdb sp!, {...}
    constexpr instruction_encoding pop_list{0xffff0000, 0xe8bd0000};  // ldmia sp!, {...}
    constexpr instruction_encoding push_one{0xffff0fff, 0xe52d0004};  // str rt, [sp, #-4]!
    constexpr instruction_encoding pop_one{0xffff0fff, 0xe49d0004};   // ldr rt, [sp], #4
    if (push_list.matches(word))
        return arm_instruction{effect::push, bit_field(word, 15, 0)};
    if (pop_list.matches(word))
        return arm_instruction{effect::pop, bit_field(word, 15, 0)};
    if (push_one.matches(word))
        return transfer_of_one(effect::push, target_register(word));
    if (pop_one.matches(word))
        return transfer_of_one(effect::pop, target_register(word));
    return decode_vpush_or_vpop(word);
}

std::optional<arm_instruction> decode_stack_arithmetic(u32 word)
{
    constexpr instruction_encoding add_to_sp{0xfffff000, 0xe28dd000};   // add sp, sp, #n
    constexpr instruction_encoding sub_from_sp{0xfffff000, 0xe24dd000}; // sub sp, sp, #n
    constexpr instruction_encoding add_fp_sp{0xfffff000, 0xe28db000};   // add r11, sp, #n
    constexpr u32 mov_fp_sp = 0xe1a0b00d;
    const i64 constant = rotated_immediate(word);
    if (add_to_sp.matches(word))
        return arm_instruction{effect::adjust_sp, constant};
    if (sub_from_sp.matches(word))
        return arm_instruction{effect::adjust_sp, -constant};
    if (add_fp_sp.matches(word))
        return arm_instruction{effect::set_fp, constant};
    if (word == mov_fp_sp)
        return arm_instruction{effect::set_fp, 0};
    return std::nullopt;
}

std::optional<arm_instruction> decode_load_or_store(u32 word)
{
    constexpr instruction_encoding ldr_lr{0xfffff000, 0xe59de000};           // ldr lr, [sp, #n]
    constexpr instruction_encoding str_pre_indexed{0xff7f0000, 0xe52d0000};  // str rt, [sp, #+-n]!
    constexpr instruction_encoding ldr_post_indexed{0xff7f0000, 0xe41d0000}; // ldr rt, [sp], #+-n
    constexpr instruction_encoding ldrd{0xffff10f0, 0xe1cd00d0};             // ldrd rt, rt + 1, [sp, #n]
    constexpr instruction_encoding ldr_literal{0xffff0000, 0xe59f0000};      // ldr rt, [pc, #n]
    const u32 target = target_register(word);
    const u32 offset = bit_field(word, 11, 0);
    if (ldr_lr.matches(word))
        return arm_instruction{effect::load_lr, offset};
    if (str_pre_indexed.matches(word) || ldr_post_indexed.matches(word))
        return transfer_with_write_back(target, offset, has_bit(word, upward_bit));
    if (ldrd.matches(word))
        return load_of_pair(target, target + 1, bit_field(word, 11, 8) << 4 | bit_field(word, 3, 0));
    if (ldr_literal.matches(word) && target < sp)
        return arm_instruction{effect::load_literal, pc_read_ahead + i64{offset}};
    return std::nullopt;
}

std::optional<arm_instruction> decode_branch(u32 word)
{
    constexpr instruction_encoding b{0xff000000, 0xea000000};
    constexpr instruction_encoding bl{0xff000000, 0xeb000000};
    constexpr instruction_encoding bx{0xfffffff0, 0xe12fff10};
    constexpr instruction_encoding blx_register{0xfffffff0, 0xe12fff30};
    constexpr instruction_encoding add_to_pc{0xfffff000, 0xe08ff000}; // add pc, pc, rm
    constexpr u32 bx_lr = 0xe12fff1e;
    constexpr u32 mov_pc_lr = 0xe1a0f00e;
    if (bl.matches(word) || blx_register.matches(word))
        return arm_instruction{effect::call};
    if (b.matches(word))
        return arm_instruction{effect::jump, pc_read_ahead + word_size * sign_extended(word, 24)};
    if (add_to_pc.matches(word)) // it enters a row of like instructions, and the first stands for all
        return arm_instruction{effect::jump, pc_read_ahead};
    if (word == bx_lr || word == mov_pc_lr)
        return arm_instruction{effect::return_to_lr};
    if (bx.matches(word))
        return arm_instruction{effect::indirect_jump};
    return std::nullopt;
}

/// This also counts stores and comparisons that have one of them in the same field.
bool may_write_sp_or_pc(u32 word)
{
    constexpr instruction_encoding data_processing_or_single_transfer{0x08000000, 0x00000000};
    // In these, bits 15:12 are no target register.
    constexpr instruction_encoding hint{0x0fff0000, 0x03200000};
    constexpr instruction_encoding multiply{0x0f0000f0, 0x00000090};
    constexpr instruction_encoding media{0x0e000010, 0x06000010};
    const bool has_target = data_processing_or_single_transfer.matches(word) && !hint.matches(word) &&
                            !multiply.matches(word) && !media.matches(word);
    return has_target && (target_register(word) == sp || target_register(word) == pc);
}

bool writes_address_back_to_sp(u32 word)
{
    constexpr instruction_encoding word_or_byte_at_sp{0x0c0f0000, 0x040d0000};
    constexpr instruction_encoding halfword_or_pair_at_sp{0x0e0f0090, 0x000d0090};
    const bool is_transfer_at_sp = word_or_byte_at_sp.matches(word) || halfword_or_pair_at_sp.matches(word);
    const bool writes_back = !has_bit(word, pre_indexed_bit) || has_bit(word, write_back_bit);
    return is_transfer_at_sp && writes_back;
}

arm_instruction decode_unconditional(u32 word)
{
    for (const auto decode :
         {decode_push_or_pop, decode_stack_arithmetic, decode_load_or_store, decode_branch})
        if (const std::optional<arm_instruction> decoded = decode(word))
            return *decoded;
    const bool loses_track = may_write_sp_or_pc(word) || writes_address_back_to_sp(word);
    return {loses_track ? effect::unknown : effect::other};
}

arm_instruction decode_instruction(u32 word)
{
    const u32 condition = bit_field(word, 31, 28);
    if (condition > always) { // no condition, but a separate group of instructions
        constexpr instruction_encoding blx_immediate{0xfe000000, 0xfa000000};
        return {blx_immediate.matches(word) ? effect::call : effect::other};
    }
    arm_instruction decoded = decode_unconditional(always << 28 | bit_field(word, 27, 0));
    decoded.conditional = condition != always;
    return decoded;
}

} // namespace
} // namespace op::arm::a32

namespace op {

arm_instruction decode_arm(u32 word)
{
    return arm::a32::decode_instruction(word);
}

} // namespace op
