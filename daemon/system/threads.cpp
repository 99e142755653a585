#include "daemon/system/threads.h"

#include <set>

namespace op {

std::vector<i32> list_threads(const std::vector<i32>& pids, const system_view& system)
{
    std::set<i32> threads;
    for (const i32 pid : pids)
        for (const std::string& name : list_folder(system.task_path(pid, "task")))
            threads.insert(static_cast<i32>(parse_number(name).value_or(0)));
    return {threads.begin(), threads.end()};
}

} // namespace op
