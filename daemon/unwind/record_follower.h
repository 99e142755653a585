#pragma once

#include "daemon/unwind/user_chain.h"

namespace op {

/// Keeps track of the next frame record during a walk, and steps through it: in the stack copy, or else by
/// the kernel's chain.
class record_follower {
public:
    record_follower(const stack_memory& memory, const user_chain& chain) : memory_(memory), chain_(chain) {}

    /// Call for each step that a rule has made. It corrects the caller's fp if the rule knows nothing of it.
    void note_step(const unwind_rule& rule, const frame_state& callee, frame_state& caller);
    /// The frame that the next record returns to; nothing if there is no such record.
    std::optional<frame_state> peek(const frame_state& frame) const;
    /// Call when the walk goes on from `frame` to what peek() gave.
    void pass(const frame_state& frame);

    /// Whether the walk has left the copy. Only the pc of each further frame is known then.
    bool has_left_copy() const { return has_left_copy_; }
    /// Whether the walk has run into the kernel's limit.
    bool is_at_limit() const
    {
        return has_left_copy_ && record_ && chain_.is_cut() && !chain_.return_address(*record_);
    }
    /// Whether the next record may lie on the same stack as the frame.
    bool may_be_on_same_stack(const frame_state& frame) const;

private:
    bool is_in_copy(const frame_state& frame) const;
    std::optional<size_t> number_in_chain(const frame_state& frame) const;

    const stack_memory& memory_;
    const user_chain& chain_;
    std::optional<size_t> record_; ///< its number in the chain, while fp does not give it
    bool has_left_copy_ = false;
};

/// Whether the rule gives the caller another fp.
bool restores_fp(const unwind_rule& rule, const architecture& cpu);
/// Whether the rule shows that fp points at the frame's own record.
bool shows_frame_record(const unwind_rule& rule, const architecture& cpu);

} // namespace op
