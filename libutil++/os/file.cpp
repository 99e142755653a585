#include "libutil++/os/file.h"

#include "libutil++/base/error.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

namespace op {
namespace {

constexpr size_t largest_whole_file = 64 << 20;
constexpr size_t line_buffer_size = 64 << 10;

int errno_for_irregular_file(mode_t mode)
{
    if (S_ISDIR(mode))
        return EISDIR;
    return S_ISLNK(mode) ? ELOOP : EINVAL;
}

unique_fd open_if_regular(int folder, const std::string& name, int flags)
{
    // O_PATH pins the inode without calling a driver's open(), so a device planted under this name is never
    // touched. Reopening it through /proc gives the same inode, even if the name has changed since.
    const unique_fd inode(openat(folder, name.c_str(), O_PATH | O_CLOEXEC | flags));
    if (!inode)
        return {};
    struct stat status {};
    if (fstatat(inode.get(), "", &status, AT_EMPTY_PATH) != 0)
        return {};
    if (!S_ISREG(status.st_mode)) {
        errno = errno_for_irregular_file(status.st_mode);
        return {};
    }
    return unique_fd(open(strf("/proc/self/fd/{}", inode.get()).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

unique_fd create_unnamed_file()
{
    unique_fd file(memfd_create("opsuite", MFD_CLOEXEC));
    if (file)
        return file;
    FILE* stream = std::tmpfile(); // Linux before 3.17 has no memfd
    if (stream) {
        file = unique_fd(dup(fileno(stream)));
        std::fclose(stream);
    }
    return file;
}

/// 0 at the end of the file.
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
    const int saved_errno = errno; // a caller may be about to report it
    if (fd_ >= 0)
        close(fd_);
    errno = saved_errno;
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
    unique_fd file = create_unnamed_file();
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
    const u64 stated_size = size_of(fd); // 0 for pipes and most of /proc
    while (const size_t got = read_some(fd, buffer, sizeof buffer, name)) {
        if (stated_size > limit || bytes.size() + got > limit)
            fail("{} is larger than the limit of {} KB", name, limit >> 10);
        bytes.append(buffer, got);
    }
    return bytes;
}

std::optional<std::string> read_file(const std::string& path)
{
    const unique_fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file)
        return std::nullopt;
    try {
        return read_all(file.get(), path, largest_whole_file);
    } catch (const error&) { // as for the /proc files of a process that has just ended
        errno = EIO;
        return std::nullopt;
    }
}

std::string read_setting(const std::string& path)
{
    return std::string(trim(read_file(path).value_or("")));
}

std::vector<std::pair<std::string, std::string>> read_assignments(const std::string& path)
{
    const std::string text = read_file(path).value_or("");
    std::vector<std::pair<std::string, std::string>> assignments;
    for (std::string_view rest = without_byte_order_mark(text); !rest.empty();) {
        std::string_view line = take_line(rest);
        const std::string key = lower(trim(take_until(line, '=')));
        assignments.emplace_back(key, trim(line));
    }
    return assignments;
}

void read_lines(int fd, std::string_view name, const std::function<void(std::string_view)>& each)
{
    std::string buffer(line_buffer_size, '\0');
    size_t unfinished = 0; // the length of the line at the buffer's start whose end is still to be read
    while (const size_t got = read_some(fd, buffer.data() + unfinished, buffer.size() - unfinished, name)) {
        std::string_view rest(buffer.data(), unfinished + got);
        for (size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
            each(rest.substr(0, end));
            rest.remove_prefix(end + 1);
        }
        unfinished = rest.size();
        if (unfinished == buffer.size())
            fail("{} has a line longer than the limit of {} KB", name, line_buffer_size >> 10);
        std::memmove(buffer.data(), rest.data(), unfinished);
    }
    if (unfinished != 0)
        each({buffer.data(), unfinished});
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
    constexpr u64 most_bytes_per_call = 16 << 20;
    off_t copied = 0; // sendfile() advances it
    while (static_cast<u64>(copied) < size) {
        const u64 left = size - static_cast<u64>(copied);
        const auto wanted = static_cast<size_t>(std::min(left, most_bytes_per_call));
        const ssize_t done = TEMP_FAILURE_RETRY(sendfile(to, from, &copied, wanted));
        if (done < 0)
            fail_errno("cannot write", name);
        if (done == 0)
            fail("cannot write {}: its original shrank while it was copied", name);
    }
}

} // namespace op
