#pragma once

#include "libutil++/os/process.h"

namespace op {

/// Part of /proc/PID/stat. Times are nanoseconds.
struct task_stat {
    char state = 0; ///< 'R' for running, 'Z' for a zombie, and so on
    i32 parent = 0; ///< its pid
    bool is_exiting = false;
    cpu_usage usage; ///< with the children that it has waited for
    u64 threads = 0;
    i64 start_time = 0; ///< since the boot
    /// Of its executable's code, and of its first stack. They are 0 or 1 for one that we may not trace.
    u64 code_start = 0, code_end = 0, stack_start = 0;
};

/// Nothing for an empty or malformed text.
std::optional<task_stat> parse_task_stat(std::string_view text);

} // namespace op
