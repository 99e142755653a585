#pragma once

#include "daemon/unwind/unwinder.h"
#include "libutil++/proc/sleeping_task.h"

/// Unwinds a thread of which /proc gives only sp, the pc and a system call's arguments. Any other register
/// becomes known when a frame that has saved it is unwound, and no rule is followed that needs one before.
///
/// The exception is a rule that counts from fp. The function's code then tells how far fp is from sp. The
/// stack is never searched for return addresses, since locals that are not initialised hold stale ones.
namespace op {

/// A code_map that can tell more about the frame that it has entered last.
class sleeper_code_map : public code_map {
public:
    /// fp - sp, if the function's code shows it. A rule that enter() gave is not valid afterwards.
    virtual std::optional<u64> distance_to_fp() = 0;
};

struct sleeper_walk {
    stack_end end;
    /// How many of the frames that were entered can be believed; all of them if this is not set.
    std::optional<size_t> sound_frames;
};

/// The other arguments are those of unwind().
sleeper_walk unwind_sleeper(const architecture& cpu, const task_syscall& call, std::string_view stack,
                            bool copy_is_full, sleeper_code_map& code, size_t most_frames);

} // namespace op
