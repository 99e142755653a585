#pragma once

#include "libutil++/elf/elf_file.h"

#include <map>

namespace op {

/// What the copies of an elf_file share. Only that class includes this header.
struct elf_file::source {
    int fd = -1;
    byte_range part;
    std::string_view memory; ///< the whole file; empty if it is read through `fd`
    u64 size = 0;
    std::unique_ptr<Elf, int (*)(Elf*)> libelf{nullptr, nullptr};
    std::map<size_t, std::string> contents; ///< what has been read through `fd`, by section

    bool holds(u64 offset, u64 length) const
    {
        return offset <= size && length <= size - offset && length <= SIZE_MAX / 4;
    }
};

} // namespace op
