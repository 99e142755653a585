#pragma once

#include "libutil++/elf/elf_file.h"

namespace op {

/// Stands for an open ELF file's content in a key of the cache. Nothing if the cache is off, or the file
/// cannot be identified: an image of a file system may give different files one inode and the same times, so
/// a build-id is needed too.
std::optional<std::string> cache_key_of(int fd, const elf_file& elf);

} // namespace op
