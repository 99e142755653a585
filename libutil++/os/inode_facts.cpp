#include "libutil++/os/inode_facts.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

namespace op {
namespace {

/// The kernel's struct statx. Its own header clashes with those of some C libraries.
struct kernel_statx {
    struct timestamp {
        i64 seconds;
        u32 nanoseconds, unused;
    };
    u32 mask, block_size;
    u64 attributes;
    u32 links, user, group;
    u16 mode, padding;
    u64 inode, size, blocks, known_attributes;
    timestamp accessed, born, changed, modified;
    u32 special_major, special_minor, device_major, device_minor;
    u64 later_fields[14];
};
static_assert(sizeof(kernel_statx) == 256);

constexpr unsigned statx_type = 0x1, statx_inode = 0x100, statx_birth_time = 0x800;
constexpr int statx_dont_sync = 0x4000;

std::optional<inode_facts> ask_for_inode_facts(int folder, const char* path, int flags, unsigned wanted)
{
    kernel_statx answer{};
    if (syscall(SYS_statx, folder, path, flags, wanted, &answer) == 0) {
        inode_facts facts{makedev(answer.device_major, answer.device_minor), answer.inode,
                          static_cast<mode_t>(answer.mode & S_IFMT)};
        if ((answer.mask & statx_birth_time) != 0)
            facts.birth_second = answer.born.seconds;
        return facts;
    }
    const bool kernel_lacks_statx = errno == ENOSYS;
    struct stat status {};
    if (!kernel_lacks_statx || fstatat(folder, path, &status, flags & ~statx_dont_sync) != 0)
        return std::nullopt;
    return inode_facts{status.st_dev, status.st_ino, status.st_mode & S_IFMT};
}

} // namespace

std::optional<inode_facts> inode_facts_of(int fd)
{
    return ask_for_inode_facts(fd, "", AT_EMPTY_PATH, statx_type | statx_inode | statx_birth_time);
}

std::optional<inode_facts> inode_facts_of(const std::string& path)
{
    return ask_for_inode_facts(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW,
                               statx_type | statx_inode | statx_birth_time);
}

std::optional<inode_facts> cached_inode_facts_of(int fd)
{
    return ask_for_inode_facts(fd, "", AT_EMPTY_PATH | statx_dont_sync, statx_type);
}

} // namespace op
