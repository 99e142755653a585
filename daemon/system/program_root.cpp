#include "daemon/system/program_root.h"

#include "daemon/system/file_call.h"
#include "libutil++/base/format.h"
#include "libutil++/os/inode_facts.h"

#include <climits>

#include <fcntl.h>
#include <sys/sysmacros.h>

namespace op {

/// An inode that is pinned by O_PATH, which calls no file system's or driver's open(). Or else why it is not.
struct program_root::place {
    unique_fd fd;
    file_device device = 0;
    mode_t type = 0;
    int cause = 0;
};

namespace {

/// The kernel's own limit for one path.
constexpr int most_links_in_a_path = 40;

std::string target_of_link(int link)
{
    char target[PATH_MAX];
    const ssize_t length = readlinkat(link, "", target, sizeof target);
    return {target, static_cast<size_t>(std::max<ssize_t>(length, 0))};
}

} // namespace

bool program_root::is_foreign_fuse(file_device device) const
{
    const bool is_anonymous_device = device != 0 && major(device) == 0;
    if (!is_anonymous_device)
        return false;
    const std::string mountinfo =
        task_ ? system_.task_text(*task_, "mountinfo") : system_.text("/proc/self/mountinfo");
    const std::string number = strf("0:{}", minor(device));
    for (std::string_view rest = mountinfo; !rest.empty();) {
        std::string_view line = take_until(rest, '\n');
        take_word(line); // the mount's id
        take_word(line); // its parent's
        if (take_word(line) != number)
            continue;
        // The mount point and the source are the user's words, but cannot hold a space.
        line.remove_prefix(std::min(line.size(), line.find(" - ")));
        take_word(line); // the dash
        const bool is_fuse = take_word(line).starts_with("fuse");
        const std::string options = strf(",{},", line.substr(line.rfind(' ') + 1));
        const auto has_option = [&](std::string_view text) {
            return options.find(text) != std::string::npos;
        };
        const bool is_trusted = has_option(",user_id=0,") || has_option(strf(",user_id={},", geteuid()));
        return is_fuse && has_option(",user_id=") && !is_trusted;
    }
    return false;
}

/// One step of a path. `from` is the folder's device, which has been checked already.
program_root::place program_root::enter(int folder, const std::string& name, int flags,
                                        std::optional<file_device> from) const
{
    unique_fd fd(openat(folder, name.c_str(), O_PATH | O_CLOEXEC | flags));
    const std::optional<inode_facts> cached = fd ? cached_inode_facts_of(fd.get()) : std::nullopt;
    if (!cached)
        return {.cause = errno};
    const file_device device = cached->device;
    if (device != from && is_foreign_fuse(device))
        return {.cause = EPERM};
    if (device != from && !enter_device(device))
        return {.cause = ETIMEDOUT};
    return {std::move(fd), device, cached->type};
}

program_root::place program_root::enter_link(std::string_view entry) const
{
    if (!task_)
        return {.cause = ENOENT};
    if (!enter_device(task_as_device(*task_)))
        return {.cause = ETIMEDOUT};
    return enter(AT_FDCWD, system_.task_path(*task_, entry), 0, std::nullopt);
}

program_root::place program_root::enter_root() const
{
    return task_ ? enter_link("root") : enter(AT_FDCWD, system_.path("/"), 0, std::nullopt);
}

/// Resolves a path one component at a time, so that each mount is checked before it is asked anything.
program_root::place program_root::walk(std::string_view path, bool follows_last_link) const
{
    place here = enter_root();
    std::string walked;      // from the root to `here`, without links
    std::string ahead(path); // what is left
    int links = 0;
    while (here.fd && !ahead.empty()) {
        std::string_view rest = ahead;
        const std::string name(take_until(rest, '/'));
        ahead = std::string(rest);
        if (name.empty() || name == ".")
            continue;

        // The kernel's ".." would lead out of the task's root, which is not ours.
        std::string from_root;
        if (name == "..") {
            from_root = walked.substr(0, walked.rfind('/')) + "/";
        } else {
            place next = enter(here.fd.get(), name, O_NOFOLLOW, here.device);
            const bool is_followed = S_ISLNK(next.type) && (follows_last_link || !ahead.empty());
            if (!is_followed) {
                here = std::move(next);
                walked += "/" + name;
                continue;
            }
            const std::string target = target_of_link(next.fd.get());
            from_root = target.starts_with('/') ? target : walked + "/" + target;
        }
        ahead = from_root + "/" + ahead;
        if (++links > most_links_in_a_path || ahead.size() > 2 * PATH_MAX)
            return {.cause = ELOOP};
        walked.clear();
        here = enter_root();
    }
    return here;
}

opened_file program_root::open_to_read(const place& found)
{
    if (!found.fd)
        return {.cause = found.cause};
    if (!S_ISREG(found.type))
        return {.cause = S_ISLNK(found.type) ? ELOOP : EINVAL};
    // This gives the same inode, even if the name has changed since. O_NONBLOCK does not wait for a lease.
    const std::string pinned = strf("/proc/self/fd/{}", found.fd.get());
    unique_fd fd(::open(pinned.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!fd)
        return {.cause = errno};
    return {std::make_shared<program_file>(std::move(fd), found.device)};
}

opened_file program_root::open(std::string_view path) const
{
    return open_to_read(walk(path, true));
}

opened_file program_root::open_folder(std::string_view path) const
{
    place found = walk(path, false);
    if (!found.fd)
        return {.cause = found.cause};
    if (!S_ISDIR(found.type))
        return {.cause = ENOTDIR};
    return {std::make_shared<program_file>(std::move(found.fd), found.device)};
}

opened_file program_root::open_in(const program_file& folder, const std::string& name) const
{
    if (!enter_device(folder.device()))
        return {.cause = ETIMEDOUT};
    return open_to_read(enter(folder.fd(), name, O_NOFOLLOW, folder.device()));
}

opened_file program_root::open_link(std::string_view entry) const
{
    return open_to_read(enter_link(entry));
}

} // namespace op
