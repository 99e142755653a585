#include "daemon/unwind/known_code.h"

#include "daemon/unwind/arm_decode.h"

namespace op {
namespace {

bool follows_x86_call(u64 address, const code_reader& code)
{
    const auto byte_before = [&](u64 distance) {
        return read_code<u8>(code, address - distance).value_or(0);
    };
    for (u64 length = 2; length <= 7; ++length)
        if (byte_before(length) == 0xff && (byte_before(length - 1) & 0x38) == 0x10)
            return true;
    return byte_before(5) == 0xe8;
}

/// Register n was saved at sp + first + n words; the last is the pc.
unwind_rule saved_context_rule(cpu_type cpu, i64 first, u8 count)
{
    const cpu_traits t = traits_of(cpu);
    unwind_rule rule{
        .what = unwind_rule::kind::step, .base = t.sp, .return_column = pc_column, .signal_frame = true};
    for (u8 reg = 0; reg < count; ++reg)
        rule.saved.push_back({reg + 1 == count ? pc_column : reg, register_rule::kind::at_offset,
                              first + i64{reg} * t.word_size});
    return rule;
}

/// The number of the ARM system call that is made at the address: "mov r7, #n; svc 0" in any of its
/// encodings.
std::optional<u32> arm_system_call_at(u64 address, const code_reader& code)
{
    const u32 first = read_code<u32>(code, address).value_or(0);
    const u32 next = read_code<u32>(code, address + 4).value_or(0);
    if (first >> 8 == 0xe3a070 && next >> 24 == 0xef)
        return first & 0xff;
    if ((first & 0xff00ffff) == 0x0700f04f && (next & 0xffff) == 0xdf00)
        return first >> 16 & 0xff;
    return first >> 8 == 0xdf0027 ? std::optional(first & 0xff) : std::nullopt;
}

} // namespace

bool follows_call(cpu_type cpu, link_address return_address, const code_reader& code)
{
    const u64 address = return_address.value;
    const u32 word = read_code<u32>(code, address - 4).value_or(0);
    if (signal_return_rule(cpu, return_address, code))
        return true;
    if (cpu == cpu_type::arm64)
        return word >> 26 == 0x25 || (word & 0xfefff000) == 0xd63f0000;
    if (cpu != cpu_type::arm)
        return follows_x86_call(address, code) ||
               read_code<u64>(code, address) == 0x0f0000000fc0c748; // rt_sigreturn
    const auto low = static_cast<u16>(word), high = static_cast<u16>(word >> 16);
    const auto is_call = [](const arm_instruction& i, u8 size) {
        return i.what == arm_instruction::kind::call && i.size == size;
    };
    return is_call(decode_thumb(low, high), 4) || is_call(decode_thumb(high, 0), 2) ||
           (address % 4 == 0 && is_call(decode_arm(word), 4));
}

std::optional<unwind_rule> signal_return_rule(cpu_type cpu, link_address address, const code_reader& code)
{
    constexpr i64 siginfo_size = 128;
    // mov x8, #139; svc 0. The ucontext's machine context starts at 176, with the fault address.
    if (cpu == cpu_type::arm64 && read_code<u64>(code, address.value) == 0xd4000001d2801168)
        return saved_context_rule(cpu, siginfo_size + 176 + 8, 33);
    // sigreturn and rt_sigreturn. The machine context starts at 20, with three words before r0.
    const auto call = cpu == cpu_type::arm ? arm_system_call_at(address.value, code) : std::nullopt;
    if (const u32 number = call.value_or(0); number == 119 || number == 173)
        return saved_context_rule(cpu, (call == 173U ? siginfo_size : 0) + 20 + 12, 16);
    return std::nullopt;
}

bool exits_thread(cpu_type cpu, link_address return_address, const code_reader& code)
{
    return cpu == cpu_type::arm && arm_system_call_at(return_address.value, code) == 1U;
}

std::optional<unwind_rule> plt_rule(cpu_type cpu, link_address address, const code_reader& code)
{
    if (cpu == cpu_type::arm || cpu == cpu_type::arm64)
        return entry_rule(cpu);
    // A lazy entry pushes its number, and then jumps to the head of the PLT.
    const bool has_pushed =
        read_code<u8>(code, address.value - 5) == 0x68 && read_code<u8>(code, address.value) == 0xe9;
    return entry_rule(cpu, has_pushed ? traits_of(cpu).word_size : 0);
}

} // namespace op
