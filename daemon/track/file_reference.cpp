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

shared_file hold_file(shared_file file)
{
    ++held_count;
    const program_file* same_file = file.get();
    return {same_file, [file = std::move(file)](const program_file*) mutable {
                file = nullptr;
                --held_count;
            }};
}

shared_file file_reference::own_part_of(shared_file whole) const
{
    return member ? std::make_shared<program_file>(std::move(whole), member->bytes) : whole;
}

bool file_reference::has_bytes_of(const struct stat& other) const
{
    return is_same_inode(other, opened) && other.st_size == opened.st_size &&
           nanoseconds(other.st_mtim) == nanoseconds(opened.st_mtim);
}

} // namespace op
