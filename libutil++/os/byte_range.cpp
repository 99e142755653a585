#include "libutil++/os/byte_range.h"

#include "libutil++/os/file.h"

namespace op {

std::string read_at(int fd, byte_range part, u64 offset, size_t size)
{
    if (offset >= part.size)
        return {};
    return read_at(fd, part.start + offset, static_cast<size_t>(std::min<u64>(size, part.size - offset)));
}

} // namespace op
