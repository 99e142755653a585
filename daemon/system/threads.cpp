#include "daemon/system/threads.h"

#include "libutil++/proc/maps.h"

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

std::vector<i32> with_descendants(const std::vector<i32>& pids, const system_view& system)
{
    std::multimap<i32, i32> children; // by parent
    for (const std::string& name : list_folder(system.path("/proc"))) {
        const auto pid = static_cast<i32>(parse_number(name).value_or(0));
        if (pid == 0 || pid == getpid())
            continue;
        if (const std::optional<u64> parent =
                parse_number(find_field(system.task_text(pid, "status"), "PPid")))
            children.emplace(static_cast<i32>(*parent), pid);
    }
    std::set<i32> family;
    for (std::vector<i32> unvisited = pids; !unvisited.empty();) {
        const i32 pid = unvisited.back();
        unvisited.pop_back();
        if (!family.insert(pid).second)
            continue;
        for (auto [child, end] = children.equal_range(pid); child != end; ++child)
            unvisited.push_back(child->second);
    }
    return {family.begin(), family.end()};
}

/// The kernel gives that namespace a fixed inode number. Without namespaces there is no link.
bool is_in_initial_pid_namespace(const system_view& system)
{
    const std::string link = link_target(system.path("/proc/self/ns/pid"));
    return link.empty() || link == "pid:[4026531836]";
}

} // namespace op
