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
};

/// Nothing for an empty or malformed text.
std::optional<task_stat> parse_task_stat(std::string_view text);

} // namespace op
