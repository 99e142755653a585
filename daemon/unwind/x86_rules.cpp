// Unwinding x86-64 and 32-bit x86 code that has no CFI.
#include "daemon/unwind/architecture_rules.h"
#include "libutil++/arch/encoding.h"
#include "libutil++/arch/table.h"

namespace op::x86 {
namespace {

constexpr u8 call_relative = 0xe8;
constexpr u8 jump_relative = 0xe9;
constexpr u8 push_constant = 0x68;
constexpr u64 size_with_32_bit_operand = 5; // of each of those three

/// An indirect call is this opcode, and then a ModRM byte whose `reg` field is 2.
constexpr u8 indirect_opcode = 0xff;
constexpr instruction_encoding modrm_of_call{0x38, 0x10};
constexpr u64 shortest_indirect_call = 2, longest_indirect_call = 7;

/// The first 8 bytes of: mov $15, %rax (rt_sigreturn); syscall.
constexpr u64 start_of_rt_sigreturn = 0x0f0000000fc0c748;

/// rdi, rsi, rdx, r10, r8 and r9. vfork() keeps its return address in the first.
constexpr u8 argument_registers[] = {5, 4, 1, 10, 8, 9};

/// Instructions cannot be decoded backwards, so any length that a call may have is tried.
bool follows_call(link_address return_address, const code_reader& code)
{
    const auto byte_before = [&](u64 distance) {
        return read_code<u8>(code, return_address.value - distance).value_or(0);
    };
    for (u64 length = shortest_indirect_call; length <= longest_indirect_call; ++length)
        if (byte_before(length) == indirect_opcode && modrm_of_call.matches(byte_before(length - 1)))
            return true;
    return byte_before(size_with_32_bit_operand) == call_relative ||
           read_code<u64>(code, return_address.value) == start_of_rt_sigreturn;
}

/// For lazy binding a stub pushes the index of its relocation, and then jumps to the head of the PLT.
template <i64 WordSize>
i64 pushed_by_plt_stub(link_address address, const code_reader& code)
{
    const bool follows_push = read_code<u8>(code, address.value - size_with_32_bit_operand) == push_constant;
    const bool is_at_jump = read_code<u8>(code, address.value) == jump_relative;
    return follows_push && is_at_jump ? WordSize : 0;
}

/// At the signal return code, sp points at a ucontext, whose machine context starts with the registers.
///     register = *(sp + saved_r8 + 8 * its place there)
std::optional<unwind_rule> signal_return_rule(frame_position frame, const code_reader& code)
{
    constexpr i64 saved_r8 = 40;
    constexpr u8 in_saved_order[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16};
    constexpr u64 at_syscall = 7, after_syscall = 9;
    const auto starts_before = [&](u64 distance) {
        return read_code<u64>(code, frame.resume_address().value - distance) == start_of_rt_sigreturn;
    };
    const bool is_within = frame.interrupted && (starts_before(at_syscall) || starts_before(after_syscall));
    if (!starts_before(0) && !is_within)
        return std::nullopt;
    const dwarf_registers& numbers = x86_64_architecture.registers;
    unwind_rule rule{.what = unwind_rule::kind::step,
                     .base = numbers.sp,
                     .return_column = numbers.return_column,
                     .signal_frame = true};
    i64 offset = saved_r8;
    for (const u8 reg : in_saved_order) {
        rule.saved.push_back(saved_at(reg, offset));
        offset += i64{sizeof(u64)};
    }
    return rule;
}

constexpr u8 longest_instruction = 15;

constexpr code_dialect dialect_64{.decode = decode_x86_64_step,
                                  .alignment = 1,
                                  .longest_instruction = longest_instruction,
                                  .preserved = 0xf048, // rbx, rbp and r12 to r15
                                  .result = 0,
                                  .first_argument = 5,
                                  .system_call_number = 0,
                                  .exit_call = 60};

constexpr code_dialect dialect_32{.decode = decode_x86_step,
                                  .alignment = 1,
                                  .longest_instruction = longest_instruction,
                                  .preserved = 0xe8, // ebx, ebp, esi and edi
                                  .result = 0,
                                  .first_argument = 0, // it is pushed, so eax keeps it too
                                  .system_call_number = 0,
                                  .exit_call = 1};

} // namespace
} // namespace op::x86

namespace op {

const architecture_rules x86_64_rules{
    .cpu = x86_64_architecture,
    .by_frame_pointer = frame_record_rule(x86_64_architecture),
    .follows_call = x86::follows_call,
    .pushed_by_plt_stub = x86::pushed_by_plt_stub<sizeof(u64)>,
    .signal_return_rule = x86::signal_return_rule,
    .dialect = &x86::dialect_64,
    .system_call_arguments = x86::argument_registers,
    .decode_for_frame = decode_x86_64_for_frame,
};

const architecture_rules x86_rules{
    .cpu = x86_architecture,
    .by_frame_pointer = frame_record_rule(x86_architecture),
    .follows_call = x86::follows_call,
    .pushed_by_plt_stub = x86::pushed_by_plt_stub<sizeof(u32)>,
    .dialect = &x86::dialect_32,
};

} // namespace op
