#include "libutil++/proc/task_stat.h"

#include <array>

#include <unistd.h>

namespace op {

std::optional<task_stat> parse_task_stat(std::string_view text)
{
    // Fields have their numbers from proc(5). The second is the task's name, which may hold any character.
    enum : size_t {
        state = 3,
        ppid = 4,
        flags = 9,
        utime = 14,
        stime,
        cutime,
        cstime,
        num_threads = 20,
        starttime = 22
    };
    constexpr u64 pf_exiting = 4;
    std::string_view rest = text.substr(text.rfind(')') + 1);
    std::array<std::string_view, starttime + 1> fields;
    for (size_t number = state; number < fields.size(); ++number)
        fields[number] = take_word(rest);
    if (fields[starttime].empty())
        return std::nullopt;
    const auto number = [&](size_t field) { return parse_number(fields[field]).value_or(0); };
    const auto time = [&](size_t field) {
        return static_cast<i64>(number(field)) * (second / sysconf(_SC_CLK_TCK));
    };
    return task_stat{.state = fields[state][0],
                     .parent = static_cast<i32>(number(ppid)),
                     .is_exiting = (number(flags) & pf_exiting) != 0,
                     .usage = {time(utime) + time(cutime), time(stime) + time(cstime)},
                     .threads = number(num_threads),
                     .start_time = time(starttime)};
}

} // namespace op
