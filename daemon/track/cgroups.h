#pragma once

#include "daemon/system/system_view.h"

#include <map>

namespace op {

/// Where the hierarchy that perf events use is mounted; empty if nowhere.
std::string perf_cgroup_mount(const system_view& system);
/// The folder of a cgroup that is given by its folder, or by its path in the hierarchy. Throws if there is
/// none.
std::string cgroup_folder(const system_view& system, const std::string& path);

/// The paths of cgroups by their ids, which are their folders' inode numbers.
class cgroup_names {
public:
    explicit cgroup_names(system_view system) : system_(std::move(system)) {}
    void add(u64 id, std::string_view path);
    std::string path_of(u64 id);

private:
    void walk(const std::string& mount, const std::string& path, int depth);

    system_view system_;
    std::map<u64, std::string> paths_;
};

} // namespace op
