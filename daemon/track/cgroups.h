#pragma once

#include "daemon/system/system_view.h"

#include <map>

namespace op {

/// Where the hierarchy that perf events use is mounted; empty if nowhere.
std::string perf_cgroup_mount(const system_view& system);
/// The folder of a cgroup that is given by its folder, or by its path in the hierarchy. Throws if there is
/// none.
std::string cgroup_folder(const system_view& system, const std::string& path);
/// A task's cgroup in that hierarchy, as /proc shows it now; empty if it does not.
std::string cgroup_of_task(const system_view& system, i32 task);

/// The paths of cgroups by the ids that samples carry.
class cgroup_names {
public:
    explicit cgroup_names(system_view system) : system_(std::move(system)) {}

    /// From a CGROUP record.
    void add(u64 id, std::string_view path);
    /// `task` was sampled in it. Empty if the cgroup is gone, or is outside the hierarchy that can be seen
    /// here.
    std::string path_of(u64 id, i32 task);

private:
    void search(u32 key, i32 task);
    void add_all_below(const std::string& mount, const std::string& path, int depth);

    system_view system_;
    std::map<u32, std::string> paths_; ///< by the low half of the id
};

} // namespace op
