#include "daemon/events/tracefs.h"

#include <thread>

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

namespace op {
namespace {

constexpr const char* tracefs_place = "/sys/kernel/tracing";
/// The only one before Linux 4.1.
constexpr const char* tracefs_place_in_debugfs = "/sys/kernel/debug/tracing";

/// A thread mounts it in a mount namespace of its own. That namespace ends with the thread, and then only the
/// descriptor keeps the mount. Empty on failure.
unique_fd mount_tracefs_privately()
{
    unique_fd root;
    std::thread([&root] {
        // Unless /sys is private, a mount below it would spread to the namespace that this one is a copy of.
        const bool is_isolated =
            unshare(CLONE_NEWNS) == 0 && mount(nullptr, "/sys", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
        if (is_isolated && mount("tracefs", tracefs_place, "tracefs", MS_NOSUID | MS_NODEV, nullptr) == 0)
            root = unique_fd(open(tracefs_place, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    }).join();
    return root;
}

bool shows_tracepoints(const std::string& folder)
{
    return is_folder(folder + "/events");
}

} // namespace

std::optional<std::string> find_tracefs(const system_view& system)
{
    if (shows_tracepoints(system.path(tracefs_place)))
        return system.path(tracefs_place);
    if (is_folder(system.path(tracefs_place))) {
        static const unique_fd private_mount = mount_tracefs_privately();
        if (private_mount)
            return strf("/proc/self/fd/{}", private_mount.get());
    }
    if (shows_tracepoints(system.path(tracefs_place_in_debugfs)))
        return system.path(tracefs_place_in_debugfs);
    return std::nullopt;
}

std::string why_no_tracefs(const system_view& system)
{
    if (geteuid() != 0)
        return "only root can read tracefs, which describes the tracepoints; run as root";
    if (!is_folder(system.path(tracefs_place)))
        return "this kernel has no tracepoints; build it with CONFIG_FTRACE and "
               "CONFIG_ENABLE_DEFAULT_TRACERS";
    return strf("tracefs is not mounted, and cannot be mounted from here; mount it on {}", tracefs_place);
}

} // namespace op
