#pragma once

#include "libutil++/base/bytes.h"

#include <functional>
#include <optional>

namespace op {

/// Gives `size` bytes of an image at a link-time address; fewer, or none, where the image ends.
using code_reader = std::function<std::string(link_address, size_t size)>;

/// A little-endian number at a link-time address; nothing unless all of it is in the image.
template <typename T>
std::optional<T> read_code(const code_reader& code, u64 address)
{
    const std::string bytes = code(link_address(address), sizeof(T));
    return bytes.size() == sizeof(T) ? std::optional(byte_reader(bytes).get<T>()) : std::nullopt;
}

} // namespace op
