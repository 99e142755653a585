#pragma once

#include "daemon/unwind/fallback_unwinder.h"
#include "daemon/unwind/user_chain.h"

namespace op {

/// All that a careful walk reads.
struct walk_sources {
    const stack_copy& stack;
    const user_chain& chain;
    code_map& code;
    code_checker& checker;
};

/// Enters `first` and its callers, at most `most_frames` in all, and says why it stopped.
stack_end walk_carefully(const walk_sources& sources, const frame_state& first, size_t most_frames);

} // namespace op
