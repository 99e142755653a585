#include "daemon/track/file_reference.h"

#include <fcntl.h>

namespace op {
namespace {

/// The limit that this is held against is the process's, too.
std::atomic<size_t> held_count{0};

} // namespace

size_t files_held()
{
    return held_count;
}

std::shared_ptr<const unique_fd> hold_file(unique_fd file)
{
    if (!file)
        return nullptr;
    ++held_count;
    return {new unique_fd(std::move(file)), [](const unique_fd* held) {
                delete held;
                --held_count;
            }};
}

file_reference file_reference::of(unique_fd file)
{
    const struct stat status = status_of(file.get());
    return {hold_file(std::move(file)), status, std::make_shared<file_notes>()};
}

file_reference file_reference::for_keeper() const
{
    file_reference copy = *this;
    copy.is_parked = false;
    if (is_parked)
        copy.fd = nullptr;
    else if (is_removable && fd)
        copy.fd = hold_file(unique_fd(fcntl(fd->get(), F_DUPFD_CLOEXEC, 0)));
    return copy;
}

bool file_reference::has_bytes_of(int other) const
{
    const struct stat now = status_of(other);
    return now.st_dev == opened.st_dev && now.st_ino == opened.st_ino && now.st_size == opened.st_size &&
           nanoseconds(now.st_mtim) == nanoseconds(opened.st_mtim);
}

} // namespace op
