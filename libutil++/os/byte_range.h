#pragma once

#include "libutil++/base/address.h"

#include <compare>
#include <string>

namespace op {

/// A part of a file that counts as a file of its own, such as a member of an archive. By default, all of it.
struct byte_range {
    u64 start = 0;
    u64 size = UINT64_MAX;

    auto operator<=>(const byte_range&) const = default;
};

/// read_at(), where `offset` counts from the start of the part, and the file ends with the part.
std::string read_at(int fd, byte_range part, u64 offset, size_t size);

} // namespace op
