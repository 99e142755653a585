// AArch64 instructions as code_steps.
#include "daemon/unwind/code_step.h"
#include "daemon/unwind/frame_extent.h"
#include "libutil++/arch/arm64.h"
#include "libutil++/arch/encoding.h"

namespace op::arm64 {
namespace {

using move_kind = register_move::kind;
using step_flow = code_step::flow;

/// The register in the five bits from `low` up, where 31 means sp.
u8 register_or_sp(u32 word, int low)
{
    return static_cast<u8>(bit_field(word, low + 4, low));
}

/// The same where 31 means zero.
u8 register_or_zero(u32 word, int low)
{
    const u8 number = register_or_sp(word, low);
    return number == sp ? register_move::untracked : number;
}

/// Where an instruction names its registers.
constexpr int rd = 0, rn = 5, rt2 = 10, rm = 16;

/// Each of these says whether it knew the instruction.
bool add_arithmetic_step(u32 word, code_step& step)
{
    constexpr instruction_encoding add_or_sub_immediate{0xbf800000, 0x91000000};
    constexpr instruction_encoding add_or_sub_whole_register{0xbfe0fc00, 0x8b206000};
    constexpr instruction_encoding add_or_sub_extended{0xbfe00000, 0x8b200000};
    constexpr instruction_encoding and_immediate{0xff800000, 0x92000000};
    constexpr instruction_encoding add_vector_lengths{0xffa0f800, 0x04205000};
    constexpr instruction_encoding mov_register{0x7fe0ffe0, 0x2a0003e0}, movz{0x7f800000, 0x52800000};
    constexpr instruction_encoding other_with_immediate{0x1c000000, 0x10000000};
    constexpr instruction_encoding other_with_registers{0x0e000000, 0x0a000000};
    constexpr instruction_encoding conditional_compare{0x1fe00000, 0x1a400000};
    constexpr int subtracts_bit = 30, shifts_bit = 22, shift = 12;
    const u8 target = register_or_sp(word, rd), source = register_or_sp(word, rn);
    const i64 sign = has_bit(word, subtracts_bit) ? -1 : 1;
    if (add_or_sub_immediate.matches(word)) {
        const i64 amount = i64{bit_field(word, 21, 10)} << (has_bit(word, shifts_bit) ? shift : 0);
        step.add({move_kind::copy, target, source, sign * amount});
    } else if (add_or_sub_whole_register.matches(word) && target == source) {
        step.add({move_kind::add, target, register_or_zero(word, rm), sign});
    } else if (add_or_sub_extended.matches(word) || and_immediate.matches(word) ||
               add_vector_lengths.matches(word)) {
        step.add({move_kind::clobber, target});
    } else if (mov_register.matches(word) && register_or_sp(word, rm) == sp) {
        step.add({move_kind::constant, register_or_zero(word, rd)});
    } else if (mov_register.matches(word)) {
        step.add({move_kind::copy, register_or_zero(word, rd), register_or_zero(word, rm)});
    } else if (movz.matches(word)) {
        const u64 value = u64{bit_field(word, 20, 5)} << (16 * bit_field(word, 22, 21));
        step.add({.what = move_kind::constant,
                  .reg = register_or_zero(word, rd),
                  .offset = static_cast<i64>(value)});
    } else if (other_with_immediate.matches(word) ||
               (other_with_registers.matches(word) && !conditional_compare.matches(word))) {
        step.add({move_kind::clobber, register_or_zero(word, rd)});
    }
    return !step.moves().empty();
}

/// A load or a store at a constant distance from a register.
struct memory_access {
    enum class indexing : u8 { plain, before, after }; ///< when the base register gets the offset added
    i64 offset;
    indexing how;
    bool is_pair;
    bool has_whole_words; ///< of general registers
};

std::optional<memory_access> decode_memory_access(u32 word)
{
    using enum memory_access::indexing;
    constexpr instruction_encoding pair{0x3a000000, 0x28000000};
    constexpr instruction_encoding unscaled{0x3b200000, 0x38000000}, scaled{0x3b000000, 0x39000000};
    constexpr memory_access::indexing by_mode[] = {plain, after, plain, before};
    constexpr int is_vector_bit = 26, is_prefetch_bit = 23;
    const bool is_vector = has_bit(word, is_vector_bit);
    const u32 size = bit_field(word, 31, 30);
    if (pair.matches(word)) {
        const i64 register_size = i64{sizeof(u32)} << (is_vector ? size : size / 2);
        return memory_access{register_size * sign_extended(bit_field(word, 21, 15), 7),
                             by_mode[bit_field(word, 24, 23)], true, !is_vector && size == 2};
    }
    const bool has_whole_word = !is_vector && size == 3 && !has_bit(word, is_prefetch_bit);
    if (unscaled.matches(word))
        return memory_access{sign_extended(bit_field(word, 20, 12), 9), by_mode[bit_field(word, 11, 10)],
                             false, has_whole_word};
    if (scaled.matches(word))
        return memory_access{i64{bit_field(word, 21, 10)} << size, plain, false, has_whole_word};
    return std::nullopt;
}

bool add_memory_step(u32 word, code_step& step)
{
    using enum memory_access::indexing;
    constexpr int is_load_bit = 22;
    const std::optional<memory_access> access = decode_memory_access(word);
    if (!access)
        return false;
    const u8 base = register_or_sp(word, rn);
    if (access->has_whole_words) {
        const move_kind what = has_bit(word, is_load_bit) ? move_kind::load : move_kind::store;
        const i64 offset = access->how == after ? 0 : access->offset;
        const register_move first{what, register_or_zero(word, rd), base, offset};
        const register_move second{what, register_or_zero(word, rt2), base, offset + i64{sizeof(u64)}};
        // A load that overwrites its base comes last.
        const bool is_swapped = access->is_pair && first.reg == base;
        step.add(is_swapped ? second : first);
        if (access->is_pair)
            step.add(is_swapped ? first : second);
    }
    if (access->how != plain)
        step.add({move_kind::copy, base, base, access->offset});
    return true;
}

step_flow flow_of_word(u32 word, frame_instruction::kind branch)
{
    constexpr instruction_encoding svc{0xffe0001f, 0xd4000001}, udf{0xffff0000, 0},
        brk{0xffe0001f, 0xd4200000};
    constexpr u32 nop = 0xd503201f;
    if (udf.matches(word) || brk.matches(word))
        return step_flow::trap;
    switch (branch) {
        using enum frame_instruction::kind;
    case jump:
        return step_flow::jump;
    case conditional_jump:
        return step_flow::conditional_jump;
    case indirect_jump:
        return step_flow::indirect_jump;
    case call:
        return step_flow::call;
    case indirect_call:
        return step_flow::indirect_call;
    case stop:
        return step_flow::leave;
    default:
        if (svc.matches(word))
            return step_flow::system_call;
        return word == nop ? step_flow::padding : step_flow::next;
    }
}

} // namespace
} // namespace op::arm64

namespace op {

std::optional<code_step> decode_arm64_step(std::string_view code)
{
    constexpr instruction_encoding ret_by_register{0xfffffc1f, 0xd65f0000};
    const std::optional<frame_instruction> branch = decode_arm64_for_frame(code);
    if (!branch)
        return std::nullopt;
    const u32 word = code_word_at(code, 0);
    code_step step;
    if (arm64::add_memory_step(word, step) || arm64::add_arithmetic_step(word, step))
        return step;
    step.then = arm64::flow_of_word(word, branch->what);
    step.distance = branch->value;
    if (ret_by_register.matches(word))
        step.add({register_move::kind::copy, arm64::lr, arm64::register_or_zero(word, arm64::rn)});
    return step;
}

} // namespace op
