#include "daemon/track/file_reference.h"

namespace op {
namespace {

/// One count for the process, since it is held against RLIMIT_NOFILE.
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

bool file_reference::has_bytes_of(int other) const
{
    const struct stat now = status_of(other);
    const bool is_same_file = now.st_dev == opened.st_dev && now.st_ino == opened.st_ino;
    return is_same_file && now.st_size == opened.st_size &&
           nanoseconds(now.st_mtim) == nanoseconds(opened.st_mtim);
}

} // namespace op
