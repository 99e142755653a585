#include "daemon/track/mounts.h"

#include "libutil++/proc/maps.h"

#include <fcntl.h>
#include <linux/magic.h>

namespace op {
namespace {

/// The mount's id. Before Linux 3.15 the device must do, which does not tell bind mounts apart.
u64 mount_of(int file)
{
    const std::string info = read_setting(strf("/proc/self/fdinfo/{}", file));
    const std::optional<u64> id = parse_number(find_field(info, "mnt_id"));
    return id ? *id : status_of(file).st_dev;
}

std::optional<u64> mount_at(const std::string& path)
{
    const unique_fd place(open(path.c_str(), O_PATH | O_CLOEXEC));
    return place ? std::optional(mount_of(place.get())) : std::nullopt;
}

} // namespace

mounts::mounts(system_view system, const std::string& session_dir) : system_(std::move(system))
{
    for (const std::string& path : strings{"/", "/usr", ".", "/proc/self/exe", session_dir})
        if (const std::optional<u64> mount = mount_at(path))
            ours_.insert(*mount);
    if (const unique_fd memfd =
            temporary_file("")) // memfds lie on an internal mount, which is never unmounted
        ours_.insert(mount_of(memfd.get()));
}

bool mounts::is_ours(const program_file& file) const
{
    return ours_.contains(mount_of(file.fd()));
}

/// The kernel detaches it when the container ends, busy or not, and an overlay has no device to release.
bool mounts::is_container_root(const program_file& file, i32 task) const
{
    const bool is_its_overlay_root = file.file_system_type() == OVERLAYFS_SUPER_MAGIC &&
                                     mount_at(system_.task_path(task, "root")) == mount_of(file.fd());
    return is_its_overlay_root && system_.task_link(task, "ns/mnt") != link_target("/proc/self/ns/mnt");
}

bool mounts::may_hold(const program_file& file, i32 task) const
{
    return is_ours(file) || is_container_root(file, task);
}

} // namespace op
