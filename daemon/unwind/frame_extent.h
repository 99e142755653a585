#pragma once

#include "daemon/unwind/code_reader.h"

/// Where a function's frame pointer points, read from its code. A rule that counts from fp needs this when
/// only sp is known.
namespace op {

/// What an instruction does to the distance fp - sp, or to the flow of control.
struct frame_instruction {
    enum class kind : u8 {
        other,            ///< nothing that matters here
        move_sp,          ///< sp += value
        set_distance,     ///< it computes fp from sp, or sp from fp, so that fp - sp = value
        restore_fp,       ///< fp is the caller's again
        lose_sp,          ///< sp changes by an amount that only the running program knows
        jump,             ///< to this instruction's address + value
        conditional_jump, ///< the same
        indirect_jump,    ///< a switch, or a tail call
        call,             ///< of this instruction's address + value
        indirect_call,
        stop, ///< a return or a trap
    };
    kind what = kind::other;
    i64 value = 0;
    u8 size = 4; ///< in bytes; never 0
};

/// Decodes the instruction that `code` starts with. Nothing if it is cut short or not understood. A call may
/// be given as `other`.
using frame_decoder = std::optional<frame_instruction> (*)(std::string_view code);

std::optional<frame_instruction> decode_x86_64_for_frame(std::string_view code);
std::optional<frame_instruction> decode_arm64_for_frame(std::string_view code);
std::optional<frame_instruction> decode_arm_for_frame(std::string_view code);

/// The same for the instruction that a code pointer leads to, but only the flow of control has to be told.
/// Distances are between pointers, so they include any change of the Thumb bit.
using flow_decoder = std::optional<frame_instruction> (*)(u64 pointer, const code_reader& code);

std::optional<frame_instruction> decode_arm64_flow(u64 pointer, const code_reader& code);
std::optional<frame_instruction> decode_arm_flow(u64 pointer, const code_reader& code);

/// fp - sp just before the instruction that holds the byte at `position`. `function` is all of its code.
/// Nothing unless that distance is the same on every path, which it is not with alloca(), an array of
/// variable length, or a stack that is realigned.
std::optional<u64> distance_from_sp_to_fp(std::string_view function, u64 position, frame_decoder decode);

} // namespace op
