#pragma once

#include "daemon/unwind/expression.h"

namespace op {

/// Where a walk is.
struct frame_state {
    registers values;
    bool interrupted = true; ///< false where the frame is waiting in a call
    bool sp_is_known = true; ///< a frame record does not give it on every architecture

    u64 sp() const { return values.value[values.cpu->registers.sp]; }
    u64 fp() const { return values.value[values.cpu->registers.fp]; }
    /// A return address may lie past the end of a function that ends in a call, so this is one byte back.
    runtime_address address() const
    {
        const u64 pc = values.cpu->without_thumb_bit(values.pc);
        return runtime_address(interrupted ? pc : pc - 1);
    }
};

enum class step_outcome : u8 {
    moved,
    outside_copy, ///< the rule needs a word that the copy lacks
    inward,       ///< the caller's frame would not lie above this one
};

/// Applies a rule of the kind `step`. Unless it has `moved` to the caller, the frame stays as it was.
step_outcome step_to_caller(const unwind_rule& rule, const stack_memory& memory, frame_state& frame);

} // namespace op
