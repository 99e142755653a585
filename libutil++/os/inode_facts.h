#pragma once

#include "libutil++/os/file.h"

namespace op {

/// What statx() tells. We make that system call ourselves, since musl before 1.2.5 does not offer it.
struct inode_facts {
    dev_t device = 0;
    u64 inode = 0;
    mode_t type = 0;                 ///< such as S_IFREG
    std::optional<i64> birth_second; ///< since 1970, if the kernel and the file system know
};

// These give nothing, with errno set, on failure.
std::optional<inode_facts> inode_facts_of(int fd);
/// Of a symbolic link itself.
std::optional<inode_facts> inode_facts_of(const std::string& path);
/// Only the device and the type. From Linux 4.11 on, no file server is asked for them.
std::optional<inode_facts> cached_inode_facts_of(int fd);

} // namespace op
