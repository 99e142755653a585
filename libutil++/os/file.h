#pragma once

#include "libutil++/base/text.h"
#include "libutil++/os/retry.h"

#include <functional>
#include <utility>

#include <sys/stat.h>

namespace op {

/// An owned file descriptor.
class unique_fd {
public:
    unique_fd() = default;
    explicit unique_fd(int fd) : fd_(fd) {}
    unique_fd(unique_fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
    unique_fd& operator=(unique_fd&& other) noexcept
    {
        std::swap(fd_, other.fd_);
        return *this;
    }
    ~unique_fd();

    int get() const { return fd_; }
    int release() { return std::exchange(fd_, -1); }
    explicit operator bool() const { return fd_ >= 0; }

private:
    int fd_ = -1;
};

/// Opens a regular file to read, without ever opening a device or waiting on a FIFO.
/// On failure the result is empty and errno is set.
unique_fd open_regular(const std::string& path);
/// The same relative to an open folder. Fails with ELOOP if the last component is a symbolic link.
unique_fd open_regular_at(int folder, const std::string& name);
/// An unnamed file that holds `bytes`.
unique_fd temporary_file(std::string_view bytes);

/// fstat(), which throws on failure.
struct stat status_of(int fd);
inline u64 size_of(int fd)
{
    return static_cast<u64>(status_of(fd).st_size);
}
inline bool is_same_inode(const struct stat& one, const struct stat& other)
{
    return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}
inline i64 nanoseconds(const timespec& time)
{
    return i64{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

/// Up to `size` bytes; fewer at the end of the file or on an error.
std::string read_at(int fd, u64 offset, size_t size);
/// Everything from the current position; throws past `limit` bytes. Here and below, `name` is what error
/// messages call the file.
std::string read_all(int fd, std::string_view name, size_t limit);
/// A whole file of at most 64 MB, or nothing with errno set.
std::optional<std::string> read_file(const std::string& path);
/// The trimmed text of a small file under /proc or /sys; empty if there is none.
std::string read_setting(const std::string& path);
/// The KEY=VALUE lines of a small file, trimmed, with the keys in lower case; none if there is no such file.
std::vector<std::pair<std::string, std::string>> read_assignments(const std::string& path);
/// Calls `each` for every line, in constant memory. Lines over 64 KB are an error.
void read_lines(int fd, std::string_view name, const std::function<void(std::string_view)>& each);

void write_all(int fd, std::string_view bytes, std::string_view name);
/// Copies the first `size` bytes of `from`, wherever its position is.
void copy_contents(int from, int to, u64 size, std::string_view name);

/// Sorted names without "." and ".."; empty if the folder cannot be read.
strings list_folder(const std::string& path);
bool is_folder(const std::string& path);
bool path_exists(const std::string& path);
/// Whether the permission bits of the file and of the folders above it let every user read it. False if any
/// of them has an ACL, which might shut somebody out.
bool is_readable_by_all(const std::string& path);
/// What a symbolic link points to; empty if the path is none.
std::string link_target(const std::string& path);
/// With links resolved where the path exists, otherwise only made absolute.
std::string absolute_path(const std::string& path);

} // namespace op
