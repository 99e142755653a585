#pragma once

#include "daemon/system/sleeper_copier.h"
#include "daemon/unwind/call_tracer.h"
#include "daemon/unwind/unwinder.h"

/// Unwinds a thread of which /proc gives only sp, the pc and a system call's arguments. Any other register
/// becomes known when a frame that has saved it is unwound. Two may be needed before that, and are then
/// worked out from the code: fp (frame_extent.h) and the link register (leaf_caller.h).
///
/// That a word looks like a return address is never enough, since locals that are not initialised hold stale
/// ones.
namespace op {

/// A code_map for several walks over one stack.
class sleeper_code_map : public code_map {
public:
    /// fp - sp in the frame that was entered last, if its function's code shows it. A rule that enter() gave
    /// is not valid afterwards.
    virtual std::optional<u64> distance_to_fp() = 0;
    /// Forgets all frames but the innermost `count`.
    virtual void keep_frames(size_t count) = 0;
};

/// The process of a sleeping thread.
struct sleeper_process {
    const architecture& cpu;
    sleeper_code_map& code;
    const process_text& text;
    call_tracer::findings& known_calls;
    u8 address_bits = 0; ///< as in `registers`
};

/// Walks at most `most_frames` frames, innermost first, and says why it stopped.
stack_end unwind_sleeper(const sleeper_process& owner, const sleeper_copy& copy, size_t most_frames);

} // namespace op
