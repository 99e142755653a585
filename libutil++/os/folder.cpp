#include "libutil++/os/folder.h"

#include "libutil++/base/error.h"

#include <fcntl.h>
#include <unistd.h>

namespace op {
namespace {

constexpr mode_t usual_folder_mode = 0755;

/// Whoever may read the files may also search their folder: each r bit brings its x bit.
mode_t folder_mode(mode_t file_mode)
{
    const mode_t read_bits = file_mode & (S_IRUSR | S_IRGRP | S_IROTH);
    const mode_t search_bits = read_bits >> 2;
    return file_mode | search_bits;
}

/// A second hard link may be a file elsewhere, which someone hopes that we will overwrite or hand over.
bool is_regular_with_one_link(const struct stat& status)
{
    return S_ISREG(status.st_mode) && status.st_nlink == 1;
}

bool is_status_of(const struct stat& status, int open_file)
{
    return is_same_inode(status, status_of(open_file));
}

[[noreturn]] void refuse_irregular_file(const std::string& path)
{
    fail("{} is a link or a special file, where a plain file belongs; remove it", path);
}

[[noreturn]] void refuse_irregular_folder(const std::string& path)
{
    fail("{} is a symbolic link or a file, where a folder belongs; remove it", path);
}

} // namespace

strings confined_components(std::string_view path)
{
    strings components;
    while (!path.empty()) {
        std::string_view up_to_slash = take_until(path, '/');
        const std::string_view component = take_until(up_to_slash, '\0'); // the kernel would stop at a NUL
        if (component.empty() || component == ".")
            continue;
        if (component != "..")
            components.emplace_back(component);
        else if (!components.empty())
            components.pop_back();
    }
    return components;
}

folder folder::open(const std::string& path, access_policy policy)
{
    std::optional<folder> found = open_if_present(path, policy);
    if (!found)
        fail_errno("cannot open the folder", path);
    return std::move(*found);
}

std::optional<folder> folder::open_if_present(const std::string& path, access_policy policy)
{
    unique_fd fd(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!fd && errno == ENOENT)
        return std::nullopt;
    if (!fd)
        fail_errno("cannot open the folder", path);
    return folder(std::move(fd), path, policy);
}

folder folder::create(const std::string& path, access_policy policy)
{
    size_t end = 0;
    while (end != std::string::npos) {
        end = path.find('/', end + 1);
        const std::string prefix = path.substr(0, end);
        if (is_folder(prefix))
            continue;
        const bool created = mkdir(prefix.c_str(), usual_folder_mode) == 0;
        if (!created && errno != EEXIST)
            fail_errno("cannot create the folder", prefix);
    }
    return open(path, policy);
}

folder folder::create_again(const std::string& path, access_policy policy)
{
    constexpr int only_to_pass = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC; // needs no right to read
    unique_fd reached(::open("/", only_to_pass));
    std::string prefix;
    for (const std::string& name : confined_components(path)) {
        prefix += "/" + name;
        unique_fd next(openat(reached.get(), name.c_str(), only_to_pass));
        if (!next && errno == ENOENT) {
            const bool exists =
                mkdirat(reached.get(), name.c_str(), usual_folder_mode) == 0 || errno == EEXIST;
            if (exists)
                next = unique_fd(openat(reached.get(), name.c_str(), only_to_pass));
        }
        if (!next && errno == ENOTDIR)
            refuse_irregular_folder(prefix);
        if (!next)
            fail_errno("cannot create the folder", prefix);
        reached = std::move(next);
    }
    unique_fd readable(openat(reached.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!readable)
        fail_errno("cannot open the folder", path);
    return {std::move(readable), path, policy};
}

std::string folder::real_path() const
{
    return link_target(strf("/proc/self/fd/{}", fd()));
}

bool folder::is_at(const std::string& path) const
{
    struct stat found {};
    return stat(path.c_str(), &found) == 0 && is_status_of(found, fd());
}

std::optional<folder> folder::find(const std::string& name) const
{
    unique_fd child(openat(fd(), name.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW));
    if (child)
        return folder(std::move(child), path_of(name), policy_);
    if (errno == ENOENT)
        return std::nullopt;
    if (errno == ENOTDIR || errno == ELOOP)
        refuse_irregular_folder(path_of(name));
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
    // A file system without owners, such as FAT, refuses both calls. That is an error only if the user asked
    // for a group.
    constexpr auto unchanged_group = static_cast<gid_t>(-1);
    const bool is_owned = fchown(fd, geteuid(), policy_.group.value_or(unchanged_group)) == 0;
    if (!is_owned && policy_.group)
        fail_errno("cannot set the group in", path_);
    fchmod(fd, mode);
}

void folder::protect() const
{
    apply_policy(fd(), folder_mode(policy_.file_mode));
}

void folder::protect_tree(const strings& spared) const
{
    protect();
    if (any_glob_matches(spared, std::string(base_name(path_))))
        return;
    for (const std::string& name : list()) {
        const unique_fd file = open_regular_at(fd(), name);
        if (file) {
            if (is_regular_with_one_link(status_of(file.get())) && !any_glob_matches(spared, name))
                apply_policy(file.get(), policy_.file_mode);
        } else if (errno == EISDIR) {
            if (const auto subfolder = find(name))
                subfolder->protect_tree(spared);
        }
    }
}

strings folder::list() const
{
    return list_folder(strf("/proc/self/fd/{}", fd()));
}

std::optional<struct stat> folder::status(const std::string& name) const
{
    struct stat found {};
    if (fstatat(fd(), name.c_str(), &found, AT_SYMLINK_NOFOLLOW) != 0)
        return std::nullopt;
    return found;
}

bool folder::holds(const std::string& name, int open_file) const
{
    const std::optional<struct stat> entry = status(name);
    return entry && is_status_of(*entry, open_file);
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
    strings components = confined_components(path);
    if (components.empty())
        fail("cannot create a file without a name in {}", path_);
    const std::string file_name = std::move(components.back());
    components.pop_back();
    const folder* parent = this;
    std::optional<folder> subfolder;
    for (const std::string& name : components) {
        subfolder = parent->make(name);
        parent = &*subfolder;
    }
    return parent->create_file(file_name, allowed);
}

unique_fd folder::update_file(const std::string& name, int flags, mode_t allowed) const
{
    // The first check avoids opening a device. The second catches an entry that was swapped in between.
    const auto existing = status(name);
    if (existing && !is_regular_with_one_link(*existing))
        refuse_irregular_file(path_of(name));
    flags |= O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;
    const mode_t mode = policy_.file_mode & allowed;
    unique_fd file(openat(fd(), name.c_str(), flags, mode));
    if (!file)
        fail_errno("cannot write", path_of(name));
    if (!is_regular_with_one_link(status_of(file.get())))
        refuse_irregular_file(path_of(name));
    if (policy_.group)
        apply_policy(file.get(), mode);
    return file;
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
    const auto subfolder = S_ISDIR(found->st_mode) ? find(name) : std::nullopt;
    if (subfolder)
        for (const std::string& entry : subfolder->list())
            subfolder->remove(entry);
    const bool removed = unlinkat(fd(), name.c_str(), subfolder ? AT_REMOVEDIR : 0) == 0;
    if (!removed && errno != ENOENT)
        fail_errno("cannot remove", path_of(name));
}

u64 folder::footprint(const std::string& name) const
{
    const auto found = status(name);
    if (!found)
        return 0;
    u64 bytes = in_whole_blocks(static_cast<u64>(found->st_size));
    const auto subfolder = S_ISDIR(found->st_mode) ? find(name) : std::nullopt;
    if (subfolder)
        for (const std::string& entry : subfolder->list())
            bytes += subfolder->footprint(entry);
    return bytes;
}

void folder::sync() const
{
    fsync(fd()); // some file systems cannot sync a folder, and need not
}

} // namespace op
