// Unwinding 32-bit ARM code that has no CFI, which is most of it.
#include "daemon/unwind/architecture_rules.h"
#include "daemon/unwind/arm_decode.h"
#include "daemon/unwind/arm_prologue.h"
#include "daemon/unwind/arm_walk.h"
#include "libutil++/arch/arm.h"
#include "libutil++/arch/table.h"

#include <elf.h>

namespace op::arm {
namespace {

constexpr u32 exit_call = 1, sigreturn_call = 119, clone_call = 120, rt_sigreturn_call = 173;

/// The number n, if the code at the address is "mov r7, #n; svc 0" in any of its encodings.
std::optional<u32> system_call_at(link_address address, const code_reader& code)
{
    // A Thumb instruction's first halfword is in the low half of these words.
    constexpr instruction_encoding arm_mov_r7{0xffffff00, 0xe3a07000};
    constexpr instruction_encoding arm_svc{0xff000000, 0xef000000};
    constexpr instruction_encoding thumb_wide_mov_r7{0xff00ffff, 0x0700f04f};
    constexpr instruction_encoding thumb_svc_0{0x0000ffff, 0x0000df00};
    constexpr instruction_encoding thumb_movs_r7_and_svc_0{0xffffff00, 0xdf002700};

    const u32 first = read_code<u32>(code, address.value).value_or(0);
    const u32 second = read_code<u32>(code, address.value + word_size).value_or(0);
    if (arm_mov_r7.matches(first) && arm_svc.matches(second))
        return bit_field(first, 7, 0);
    if (thumb_wide_mov_r7.matches(first) && thumb_svc_0.matches(second))
        return bit_field(first, 23, 16);
    if (thumb_movs_r7_and_svc_0.matches(first))
        return bit_field(first, 7, 0);
    return std::nullopt;
}

bool returns_from_signal(std::optional<u32> system_call)
{
    return system_call && (*system_call == sigreturn_call || *system_call == rt_sigreturn_call);
}

/// glibc makes a fiber's first function return to: movs r0, r4; bne setcontext; b exit.
bool is_end_of_fiber(link_address address, const code_reader& code)
{
    constexpr u32 movs_r0_r4 = 0xe1b00004;
    constexpr instruction_encoding bne{0xff000000, 0x1a000000}, b{0xff000000, 0xea000000};
    const auto word = [&](u64 index) {
        return read_code<u32>(code, address.value + index * word_size).value_or(0);
    };
    return word(0) == movs_r0_r4 && bne.matches(word(1)) && b.matches(word(2));
}

/// Whether this is just after the system call in clone(), which then branches on its result. fork() makes the
/// same call, but looks for an error first.
bool is_return_from_clone(link_address address, const code_reader& code)
{
    constexpr u64 thumb_size = 6, arm_size = 8;
    constexpr instruction_encoding thumb_cmp_and_beq{0xff00ffff, 0xd0002800};
    constexpr u32 cmp_r0_0 = 0xe3500000, tst_r0_r0 = 0xe1100000;
    const u32 next = read_code<u32>(code, address.value).value_or(0);
    const bool is_thumb = thumb_cmp_and_beq.matches(next);
    if (!is_thumb && next != cmp_r0_0 && next != tst_r0_r0)
        return false;
    return system_call_at(link_address(address.value - (is_thumb ? thumb_size : arm_size)), code) ==
           clone_call;
}

/// The instruction set is not known, so a call in either will do.
bool follows_call(link_address return_address, const code_reader& code)
{
    const auto is_call_of_size = [](const arm_instruction& instruction, u8 size) {
        return instruction.what == arm_instruction::kind::call && instruction.size == size;
    };
    const u32 previous = read_code<u32>(code, return_address.value - word_size).value_or(0);
    const auto earlier_half = static_cast<u16>(previous);
    const auto later_half = static_cast<u16>(previous >> 16);
    const bool follows_thumb_call = is_call_of_size(decode_thumb(earlier_half, later_half), 4) ||
                                    is_call_of_size(decode_thumb(later_half, 0), 2);
    const bool follows_arm_call =
        return_address.value % word_size == 0 && is_call_of_size(decode_arm(previous), word_size);
    return follows_thumb_call || follows_arm_call || is_end_of_fiber(return_address, code) ||
           returns_from_signal(system_call_at(return_address, code));
}

/// At the signal return code, sp points at a ucontext, or for rt_sigreturn at a siginfo and then a ucontext.
/// The ucontext's machine context holds trap_no, error_code and oldmask, and then r0 to r15.
///     register n = *(sp + saved_r0 + 4 * n)
unwind_rule signal_return_rule(bool has_siginfo)
{
    constexpr i64 siginfo_size = 128, machine_context_offset = 20, fields_before_r0 = 3 * word_size;
    const i64 saved_r0 = (has_siginfo ? siginfo_size : 0) + machine_context_offset + fields_before_r0;
    return signal_context_rule(arm_architecture, saved_r0, register_count);
}

std::optional<unwind_rule> rule_of_known_code(frame_position frame, const code_reader& code)
{
    const std::optional<u32> system_call = system_call_at(frame.resume_address(), code);
    if (returns_from_signal(system_call))
        return signal_return_rule(system_call == rt_sigreturn_call);
    // The C library's clone() calls the thread's function, and exits when that returns.
    if (!frame.interrupted && system_call == exit_call)
        return unwind_rule{unwind_rule::kind::outermost};
    if (!frame.interrupted && is_end_of_fiber(frame.resume_address(), code))
        return unwind_rule{.what = unwind_rule::kind::outermost, .follows_no_call = true};
    return std::nullopt;
}

std::optional<unwind_rule> rule_without_cfi(const image_code& image, frame_position frame)
{
    const exidx_table index{image.index_start, image.index_size};
    if (!frame.interrupted) {
        if (auto rule = index.find(frame.address, image.read))
            return rule;
        // The program's start-up code has no caller. Other functions without tables follow it closely, so
        // only its call, which never returns, is taken for it.
        constexpr u64 longest_start_code = 48;
        if (image.is_near_entry_point(frame.address, longest_start_code))
            return unwind_rule{unwind_rule::kind::outermost};
    }
    if (auto rule =
            walk_arm_code({image.read, index, image.is_plt}, frame.resume_address(), frame.interrupted)) {
        if (frame.interrupted && is_return_from_clone(frame.address, image.read))
            rule->zero_in_new_thread = 0;
        return rule;
    }
    return rule_from_arm_prologue(frame.resume_address(), image.read);
}

} // namespace
} // namespace op::arm

namespace op {

const architecture_rules arm_rules{
    .cpu = arm_architecture,
    .by_frame_pointer = {}, // compilers and instruction sets do not agree on a frame record
    .follows_call = arm::follows_call,
    .overriding_rule = arm::rule_of_known_code,
    .rule_without_cfi = arm::rule_without_cfi,
    .index_segment_type = PT_ARM_EXIDX,
    .decode_for_frame = decode_arm_for_frame,
    .decode_flow = decode_arm_flow,
};

} // namespace op
