#pragma once

#include "daemon/unwind/rule.h"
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

/// Walks at most `most_frames` frames, innermost first, and says why it stopped. It does no I/O and allocates
/// nothing: `stack` is the sample's copy of the bytes from the stack pointer up, and `copy_is_full` says that
/// the real stack goes on beyond them.
stack_end unwind(registers state, std::string_view stack, bool copy_is_full, code_map& code,
                 size_t most_frames);

} // namespace op
