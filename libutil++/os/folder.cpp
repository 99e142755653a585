#include "libutil++/os/folder.h"

#include "libutil++/base/error.h"

#include <fcntl.h>
#include <unistd.h>

namespace op {
namespace {

mode_t folder_mode(mode_t file_mode)
{
    return file_mode | (file_mode & 0444) >> 2;
}

} // namespace

folder folder::open(const std::string& path, access_policy policy)
{
    unique_fd fd(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!fd)
        fail_errno("cannot open the folder", path);
    return {std::move(fd), path, policy};
}

folder folder::create(const std::string& path, access_policy policy)
{
    for (size_t end = 0; end != std::string::npos;) {
        end = path.find('/', end + 1);
        const std::string part = path.substr(0, end);
        if (!is_folder(part) && mkdir(part.c_str(), 0755) != 0 && errno != EEXIST)
            fail_errno("cannot create the folder", part);
    }
    return open(path, policy);
}

std::optional<folder> folder::find(const std::string& name) const
{
    unique_fd child(openat(fd(), name.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW));
    if (child)
        return folder(std::move(child), path_of(name), policy_);
    if (errno == ENOENT)
        return std::nullopt;
    if (errno == ENOTDIR || errno == ELOOP)
        fail("{} is a symbolic link or a file, where a folder belongs; remove it", path_of(name));
    fail_errno("cannot open the folder", path_of(name));
}

folder folder::make(const std::string& name) const
{
    const bool created = mkdirat(fd(), name.c_str(), folder_mode(policy_.file_mode)) == 0;
    if (!created && errno != EEXIST)
        fail_errno("cannot create the folder", path_of(name));
    auto child = find(name);
    if (!child)
        fail("{} was removed while in use", path_of(name));
    if (created && policy_.group)
        child->protect();
    return std::move(*child);
}

void folder::apply_policy(int fd, mode_t mode) const
{
    // A file system without owners, such as FAT, refuses both calls. Only a group that was asked for must
    // hold.
    if (fchown(fd, geteuid(), policy_.group.value_or(static_cast<gid_t>(-1))) != 0 && policy_.group)
        fail_errno("cannot set the group in", path_);
    fchmod(fd, mode);
}

void folder::protect() const
{
    apply_policy(fd(), folder_mode(policy_.file_mode));
}

void folder::protect_tree(const std::string& spared) const
{
    protect();
    for (const std::string& name : base_name(path_) == spared ? strings() : list()) {
        const unique_fd file = open_regular_at(fd(), name);
        if (file && status_of(file.get()).st_nlink == 1)
            apply_policy(file.get(), policy_.file_mode);
        else if (const auto inner = !file && errno == EISDIR ? find(name) : std::nullopt)
            inner->protect_tree(spared);
    }
}

strings folder::list() const
{
    return list_folder(strf("/proc/self/fd/{}", fd()));
}

std::optional<struct stat> folder::status(const std::string& name) const
{
    struct stat found {};
    return fstatat(fd(), name.c_str(), &found, AT_SYMLINK_NOFOLLOW) == 0 ? std::optional(found)
                                                                         : std::nullopt;
}

unique_fd folder::create_file(const std::string& name, mode_t allowed) const
{
    unlinkat(fd(), name.c_str(), 0);
    const mode_t mode = policy_.file_mode & allowed;
    unique_fd file(openat(fd(), name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (!file)
        fail_errno("cannot create", path_of(name));
    if (policy_.group)
        apply_policy(file.get(), mode);
    return file;
}

unique_fd folder::create_below(std::string_view path, mode_t allowed) const
{
    strings parts;
    while (!path.empty()) {
        std::string_view whole = take_until(path, '/');
        const std::string part(take_until(whole, '\0')); // as the kernel would read it
        if (part == ".." && !parts.empty())
            parts.pop_back();
        else if (!part.empty() && part != "." && part != "..")
            parts.push_back(part);
    }
    if (parts.empty())
        fail("cannot create a file without a name in {}", path_);
    std::optional<folder> inner;
    for (size_t i = 0; i + 1 < parts.size(); ++i)
        inner = (inner ? *inner : *this).make(parts[i]);
    return (inner ? *inner : *this).create_file(parts.back(), allowed);
}

unique_fd folder::update_file(const std::string& name, int flags) const
{
    const auto is_plain = [](const struct stat& s) { return S_ISREG(s.st_mode) && s.st_nlink == 1; };
    const auto before = status(name);
    if (!before || is_plain(*before)) {
        flags |= O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;
        unique_fd file(openat(fd(), name.c_str(), flags, policy_.file_mode));
        if (!file)
            fail_errno("cannot write", path_of(name));
        if (is_plain(status_of(file.get()))) {
            if (policy_.group)
                apply_policy(file.get(), policy_.file_mode);
            return file;
        }
    }
    fail("{} is a link or a special file, where a plain file belongs; remove it", path_of(name));
}

void folder::replace_file(const std::string& name, std::string_view bytes) const
{
    const std::string draft = name + ".new";
    const unique_fd file = create_file(draft);
    write_all(file.get(), bytes, path_of(name));
    if (fdatasync(file.get()) != 0)
        fail_errno("cannot write", path_of(name));
    rename(draft, name);
    sync();
}

void folder::rename(const std::string& from, const std::string& to) const
{
    if (renameat(fd(), from.c_str(), fd(), to.c_str()) != 0)
        fail_errno("cannot rename", path_of(from));
}

void folder::remove(const std::string& name) const
{
    const auto found = status(name);
    if (!found)
        return;
    const auto inner = S_ISDIR(found->st_mode) ? find(name) : std::nullopt;
    if (inner)
        for (const std::string& entry : inner->list())
            inner->remove(entry);
    if (unlinkat(fd(), name.c_str(), inner ? AT_REMOVEDIR : 0) != 0 && errno != ENOENT)
        fail_errno("cannot remove", path_of(name));
}

u64 folder::footprint(const std::string& name) const
{
    const auto found = status(name);
    if (!found)
        return 0;
    u64 bytes = in_whole_blocks(static_cast<u64>(found->st_size));
    if (const auto inner = S_ISDIR(found->st_mode) ? find(name) : std::nullopt)
        for (const std::string& entry : inner->list())
            bytes += inner->footprint(entry);
    return bytes;
}

void folder::sync() const
{
    fsync(fd()); // some file systems cannot sync a folder, and need not
}

} // namespace op
