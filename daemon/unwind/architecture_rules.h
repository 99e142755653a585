#pragma once

#include "daemon/unwind/code_reader.h"
#include "daemon/unwind/code_step.h"
#include "daemon/unwind/frame_extent.h"
#include "daemon/unwind/rule.h"

/// The part of unwinding that differs between architectures: the rules for code that call-frame information
/// (CFI) does not describe. Each architecture has a file NAME_rules.cpp, and a row in the table below.
namespace op {

/// Where a frame is in its image.
struct frame_position {
    link_address address; ///< of the interrupted instruction, or of the last byte of the call
    bool interrupted;     ///< false if the frame is waiting in a call

    /// Where execution goes on.
    link_address resume_address() const { return interrupted ? address : address + 1; }
};

/// What the rules may know of an image.
struct image_code {
    code_reader read;
    std::function<bool(link_address)> is_plt;
    link_address entry_point; ///< without a Thumb bit; 0 if there is none
    link_address index_start; ///< of the segment that has the type `index_segment_type`
    u64 index_size = 0;

    /// Whether the address is among the first `size` bytes of the program's start-up code.
    bool is_near_entry_point(link_address address, u64 size) const
    {
        return entry_point.value != 0 && address - entry_point < size;
    }
};

/// The functions run only when a rule is first worked out, since unwind_table caches their results.
struct architecture_rules {
    const architecture& cpu;
    /// For code that has no file, such as a JIT compiler's. Unknown if frame pointers cannot be relied on.
    unwind_rule by_frame_pointer;

    /// Whether a return address is plausible: a call ends there, or the code there returns from a signal.
    bool (*follows_call)(link_address return_address, const code_reader& code);
    /// For code that is known by its instructions, whatever its CFI says; null if there is none. Where there
    /// is, a frame that waits in a call may get another rule than one interrupted at the same address.
    std::optional<unwind_rule> (*overriding_rule)(frame_position frame, const code_reader& code) = nullptr;
    /// The bytes that a PLT stub has pushed when it reaches this address; null if stubs push nothing.
    i64 (*pushed_by_plt_stub)(link_address address, const code_reader& code) = nullptr;
    /// For the code that returns from a signal handler, if it has no CFI and no overriding rule.
    std::optional<unwind_rule> (*signal_return_rule)(frame_position frame, const code_reader& code) = nullptr;
    /// For code outside the PLT that has no CFI, there is one of these two: what code_rules.h needs to read
    /// it, or else a reader of the architecture's own.
    const code_dialect* dialect = nullptr;
    std::optional<unwind_rule> (*rule_without_cfi)(const image_code& image, frame_position frame) = nullptr;

    /// The program header of an unwind table in the architecture's own format.
    std::optional<u32> index_segment_type;

    // For a thread that was asleep already, most of whose registers are not known.

    /// The registers that hold a system call's arguments, if a rule may need one of them.
    std::span<const u8> system_call_arguments;
    /// Null if a function's code is not read to find its fp.
    frame_decoder decode_for_frame = nullptr;
    /// Null if there is no link register whose value would have to be found.
    flow_decoder decode_flow = nullptr;
};

extern const architecture_rules arm_rules, arm64_rules, x86_rules, x86_64_rules;
inline constexpr const architecture_rules* all_architecture_rules[] = {&x86_64_rules, &arm64_rules,
                                                                       &arm_rules, &x86_rules};

/// Null if the architecture's stacks cannot be unwound.
const architecture_rules* rules_for(const architecture& cpu);

/// The architecture's `by_frame_pointer`.
const unwind_rule& frame_pointer_rule(const architecture& cpu);

} // namespace op
