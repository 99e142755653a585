#pragma once

#include "daemon/unwind/frame_step.h"
#include "libop/model/image.h"

namespace op {

/// The unwinder's view of a process's code. It is shown each frame in turn, and so also collects the stack.
class code_map {
public:
    virtual ~code_map() = default;

    struct visit {
        runtime_address address;         ///< of the interrupted instruction, or of the last byte of the call
        bool interrupted;                ///< false where the frame is waiting in a call
        bool must_follow_call;           ///< the rule that led here was `guessed`
        bool must_be_outermost = false;  ///< the rule that led here was `only_below_outermost`
        runtime_address stack_pointer{}; ///< the frame's own; 0 if it is not known
    };
    /// Accepts the next frame, and gives the rule that leads on from it.
    /// Null refuses the frame: there is no code there, or it is not what it must be.
    virtual const unwind_rule* enter(const visit& frame) = 0;
};

/// A sample's copy of the bytes from the stack pointer up.
struct stack_copy {
    stack_memory memory;
    bool is_full; ///< the real stack goes on beyond it

    /// Why a walk ends that needs a word outside it.
    stack_end end_outside() const { return is_full ? stack_end::copy_too_short : stack_end::no_user_stack; }
};

struct walk_end {
    stack_end reason;
    size_t depth;            ///< of the frame at which the walk stopped; 0 for the innermost
    bool is_at_root = false; ///< that frame is known to have no caller; a zero may just have been misread
};

/// Follows the rule of each frame, and leaves `frame` where that ended. It does no I/O and allocates nothing.
walk_end follow_rules(frame_state& frame, const stack_copy& stack, code_map& code, size_t most_frames);

/// Why a stack ends at a rule that is no `step`.
stack_end end_at_rule_without_step(const unwind_rule& rule);
/// Whether the rule has led to a return address of 0, with which some runtimes mark the end of a stack.
bool marks_end_of_stack(const unwind_rule& rule, const frame_state& caller);

/// Walks at most `most_frames` frames, innermost first, by their rules alone, and says why it stopped.
stack_end unwind(registers state, std::string_view stack, bool copy_is_full, code_map& code,
                 size_t most_frames);

} // namespace op
