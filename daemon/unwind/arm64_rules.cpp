// Unwinding AArch64 code that has no CFI.
#include "daemon/unwind/architecture_rules.h"
#include "libutil++/arch/arm64.h"
#include "libutil++/arch/encoding.h"
#include "libutil++/arch/table.h"

namespace op::arm64 {
namespace {

constexpr instruction_encoding bl{0xfc000000, 0x94000000};
constexpr instruction_encoding blr{0xfefff000, 0xd63f0000}; // also its forms that authenticate the pointer

bool is_signal_return(link_address address, const code_reader& code)
{
    constexpr u64 mov_x8_rt_sigreturn = 0xd2801168; // mov x8, #139
    constexpr u64 svc_0 = 0xd4000001;
    return read_code<u64>(code, address.value) == (svc_0 << 32 | mov_x8_rt_sigreturn);
}

bool follows_call(link_address return_address, const code_reader& code)
{
    const u32 previous = read_code<u32>(code, return_address.value - instruction_size).value_or(0);
    return bl.matches(previous) || blr.matches(previous) || is_signal_return(return_address, code);
}

/// At the signal return code, sp points at a siginfo and then a ucontext. The ucontext's machine context
/// holds the fault address, and then x0 to x30, sp and pc.
///     register n = *(sp + saved_x0 + 8 * n)
std::optional<unwind_rule> signal_return_rule(frame_position frame, const code_reader& code)
{
    constexpr i64 siginfo_size = 128, machine_context_offset = 176, fault_address_size = 8;
    constexpr i64 saved_x0 = siginfo_size + machine_context_offset + fault_address_size;
    if (!is_signal_return(frame.resume_address(), code))
        return std::nullopt;
    return signal_context_rule(arm64_architecture, saved_x0, pc + 1);
}

constexpr code_dialect dialect{.decode = decode_arm64_step,
                               .alignment = instruction_size,
                               .longest_instruction = instruction_size,
                               .preserved = 0x3ff80000, // x19 to x29
                               .result = 0,
                               .first_argument = 0,
                               .system_call_number = 8,
                               .exit_call = 93};

} // namespace
} // namespace op::arm64

namespace op {

const architecture_rules arm64_rules{
    .cpu = arm64_architecture,
    .by_frame_pointer = frame_record_rule(arm64_architecture),
    .follows_call = arm64::follows_call,
    .overriding_rule = arm64::signal_return_rule,
    .dialect = &arm64::dialect,
    .decode_for_frame = decode_arm64_for_frame,
    .decode_flow = decode_arm64_flow,
};

} // namespace op
