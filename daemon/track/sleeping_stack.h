#pragma once

#include "daemon/system/sleeper_copier.h"
#include "daemon/track/kernel_space.h"
#include "daemon/track/user_space.h"

namespace op {

/// Reads the stack of a thread that is asleep already, and so gives no sample. The thread is neither stopped
/// nor woken. Only the thread that drains the rings uses this class.
///
/// The user frames need the right to attach a debugger, and the kernel's also CAP_SYS_ADMIN. The scheduler's
/// own functions are not among them, since /proc leaves those out.
class sleeping_stack_reader {
public:
    sleeping_stack_reader(system_view system, std::string_view machine, kernel_space& kernel,
                          user_space& user);

    /// Appends at most `most_frames` frames, innermost first: the kernel's where they can be read, then the
    /// user's. Nothing, and no frames, if the thread runs, has ended, has run during the reading, or nothing
    /// may be read. It is fastest if the threads of a process are read one after another.
    std::optional<stack_end> read(const process& owner, i32 tid, size_t most_frames,
                                  std::vector<code_place>& frames);

private:
    stack_end add_frames(const process& owner, const sleeper_copy& copy, size_t most_frames,
                         std::vector<code_place>& frames);
    void add_kernel_frames(const std::vector<kernel_stack_line>& lines, std::vector<code_place>& frames);

    sleeper_copier copier_;
    const architecture& kernel_cpu_;
    const architecture& program_cpu_;
    kernel_space& kernel_;
    user_space& user_;
};

} // namespace op
