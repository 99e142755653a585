#include "libutil++/proc/task_stat.h"

#include <array>

#include <unistd.h>

namespace op {

std::optional<task_stat> parse_task_stat(std::string_view text)
{
    // The fields' names and numbers are those of proc(5).
    enum : size_t {
        state = 3,
        ppid = 4,
        flags = 9,
        utime = 14,
        stime = 15,
        cutime = 16,
        cstime = 17,
        num_threads = 20,
        starttime = 22,
        startcode = 26,
        endcode = 27,
        startstack = 28,
    };
    constexpr u64 pf_exiting = 0x4; // PF_EXITING, of the kernel's sched.h

    // Field 2 is the task's name in parentheses. It may hold any character, so the last ')' ends it.
    std::string_view after_name = text.substr(text.rfind(')') + 1);
    std::array<std::string_view, startstack + 1> fields;
    for (size_t field = state; field < fields.size(); ++field)
        fields[field] = take_word(after_name);
    if (fields[starttime].empty())
        return std::nullopt;

    const i64 clock_tick = second / sysconf(_SC_CLK_TCK);
    const auto number_in = [&](size_t field) { return parse_number(fields[field]).value_or(0); };
    const auto time_in = [&](size_t field) { return static_cast<i64>(number_in(field)) * clock_tick; };
    return task_stat{
        .state = fields[state][0],
        .parent = static_cast<i32>(number_in(ppid)),
        .is_exiting = (number_in(flags) & pf_exiting) != 0,
        .usage = {.user = time_in(utime) + time_in(cutime), .kernel = time_in(stime) + time_in(cstime)},
        .threads = number_in(num_threads),
        .start_time = time_in(starttime),
        .code_start = number_in(startcode),
        .code_end = number_in(endcode),
        .stack_start = number_in(startstack),
    };
}

} // namespace op
