#include "libutil++/os/file.h"

#include "libutil++/base/error.h"

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/xattr.h>
#include <unistd.h>

namespace op {
namespace {

unique_fd open_if_regular(int folder, const std::string& name, int flags)
{
    // O_PATH opens nothing, so a device planted under this name is never touched.
    const unique_fd place(openat(folder, name.c_str(), O_PATH | O_CLOEXEC | flags));
    struct stat status {};
    if (!place || fstatat(place.get(), "", &status, AT_EMPTY_PATH) != 0)
        return {};
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : S_ISLNK(status.st_mode) ? ELOOP : EINVAL;
        return {};
    }
    return unique_fd(open(strf("/proc/self/fd/{}", place.get()).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

size_t read_some(int fd, char* buffer, size_t size, std::string_view name)
{
    const ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer, size));
    if (got < 0)
        fail_errno("cannot read", name);
    return static_cast<size_t>(got);
}

} // namespace

unique_fd::~unique_fd()
{
    const int before = errno;
    if (fd_ >= 0)
        close(fd_);
    errno = before;
}

unique_fd open_regular(const std::string& path)
{
    return open_if_regular(AT_FDCWD, path, 0);
}

unique_fd open_regular_at(int folder, const std::string& name)
{
    return open_if_regular(folder, name, O_NOFOLLOW);
}

unique_fd temporary_file(std::string_view bytes)
{
    unique_fd file(memfd_create("opsuite", MFD_CLOEXEC));
    if (FILE* stream = file ? nullptr : std::tmpfile()) { // Linux before 3.17
        file = unique_fd(dup(fileno(stream)));
        std::fclose(stream);
    }
    write_all(file.get(), bytes, "a temporary file");
    lseek(file.get(), 0, SEEK_SET);
    return file;
}

struct stat status_of(int fd)
{
    struct stat status {};
    if (fstat(fd, &status) != 0)
        fail_errno("cannot examine an open file");
    return status;
}

std::string read_at(int fd, u64 offset, size_t size)
{
    std::string bytes(size, '\0');
    size_t filled = 0;
    while (filled < size) {
        const ssize_t got =
            pread(fd, bytes.data() + filled, size - filled, static_cast<off_t>(offset + filled));
        if (got <= 0)
            break;
        filled += static_cast<size_t>(got);
    }
    bytes.resize(filled);
    return bytes;
}

std::string read_all(int fd, std::string_view name, size_t limit)
{
    std::string bytes;
    char buffer[16384];
    const u64 known = size_of(fd);
    while (const size_t got = read_some(fd, buffer, sizeof buffer, name)) {
        if (known > limit || bytes.size() + got > limit)
            fail("{} is larger than the limit of {} KB", name, limit >> 10);
        bytes.append(buffer, got);
    }
    return bytes;
}

std::optional<std::string> read_file(const std::string& path)
{
    const unique_fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    try {
        if (file)
            return read_all(file.get(), path, 64 << 20);
    } catch (const error&) { // such as a process that has just ended
        errno = EIO;
    }
    return std::nullopt;
}

std::string read_setting(const std::string& path)
{
    return std::string(trim(read_file(path).value_or("")));
}

void read_lines(int fd, std::string_view name, const std::function<void(std::string_view)>& each)
{
    std::string buffer(65536, '\0');
    size_t held = 0;
    while (const size_t got = read_some(fd, buffer.data() + held, buffer.size() - held, name)) {
        std::string_view rest(buffer.data(), held + got);
        for (size_t end = 0; (end = rest.find('\n')) != std::string_view::npos; rest.remove_prefix(end + 1))
            each(rest.substr(0, end));
        held = rest.size();
        if (held == buffer.size())
            fail("{} has a line longer than the limit of 64 KB", name);
        std::memmove(buffer.data(), rest.data(), held);
    }
    if (held != 0)
        each({buffer.data(), held});
}

void write_all(int fd, std::string_view bytes, std::string_view name)
{
    while (!bytes.empty()) {
        const ssize_t done = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
        if (done < 0)
            fail_errno("cannot write", name);
        bytes.remove_prefix(static_cast<size_t>(done));
    }
}

void copy_contents(int from, int to, u64 size, std::string_view name)
{
    for (off_t at = 0; static_cast<u64>(at) < size;) {
        const auto wanted = static_cast<size_t>(std::min<u64>(size - static_cast<u64>(at), 1 << 24));
        const ssize_t done = TEMP_FAILURE_RETRY(sendfile(to, from, &at, wanted));
        if (done < 0)
            fail_errno("cannot write", name);
        if (done == 0)
            fail("cannot write {}: its original shrank while it was copied", name);
    }
}

strings list_folder(const std::string& path)
{
    strings names;
    if (DIR* folder = opendir(path.c_str())) {
        while (const dirent* entry = readdir(folder))
            if (const std::string_view name = entry->d_name; name != "." && name != "..")
                names.emplace_back(name);
        closedir(folder);
    }
    std::sort(names.begin(), names.end());
    return names;
}

bool is_folder(const std::string& path)
{
    struct stat status {};
    return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_exists(const std::string& path)
{
    return access(path.c_str(), F_OK) == 0;
}

bool is_readable_by_all(const std::string& path)
{
    mode_t needed = S_IRGRP | S_IROTH;
    struct stat status {};
    for (std::string place = absolute_path(path); !place.empty();
         place = folder_of(place), needed = S_IXGRP | S_IXOTH)
        if (stat(place.c_str(), &status) != 0 || (status.st_mode & needed) != needed ||
            getxattr(place.c_str(), "system.posix_acl_access", nullptr, 0) > 0)
            return false;
    return true;
}

std::string link_target(const std::string& path)
{
    char target[PATH_MAX];
    return {target, static_cast<size_t>(std::max<ssize_t>(0, readlink(path.c_str(), target, sizeof target)))};
}

std::string absolute_path(const std::string& path)
{
    char resolved[PATH_MAX];
    if (realpath(path.c_str(), resolved))
        return resolved;
    if (path.starts_with('/') || !getcwd(resolved, sizeof resolved))
        return path;
    return strf("{}/{}", static_cast<const char*>(resolved), path.starts_with("./") ? path.substr(2) : path);
}

} // namespace op
