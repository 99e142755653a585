#include "daemon/system/program_file.h"

#include "daemon/system/file_call.h"

#include <algorithm>

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

namespace op {
namespace {

// The headers of Linux 4.19 lack these two.
constexpr u32 xfs_magic = 0x58465342;
constexpr u32 erofs_magic = 0xE0F5E1E2;

/// Overlays are not among them, since a lower layer may be remote.
constexpr u32 local_file_systems[] = {EXT4_SUPER_MAGIC,  xfs_magic,      BTRFS_SUPER_MAGIC,
                                      F2FS_SUPER_MAGIC,  SQUASHFS_MAGIC, erofs_magic,
                                      JFFS2_SUPER_MAGIC, TMPFS_MAGIC,    RAMFS_MAGIC};

u32 file_system_type_of(int file)
{
    struct statfs info {};
    return fstatfs(file, &info) == 0 ? static_cast<u32>(info.f_type) : 0;
}

} // namespace

program_file::program_file(unique_fd fd, file_device device)
    : fd_(std::move(fd)), device_(device), file_system_type_(file_system_type_of(fd_.get())),
      is_closed_by_pool_(is_in_file_pool())
{
    fstat(fd_.get(), &status_);
}

program_file::program_file(std::shared_ptr<const program_file> archive, byte_range member)
    : archive_(std::move(archive)), part_(member), device_(archive_->device_), status_(archive_->status_),
      file_system_type_(archive_->file_system_type_), is_closed_by_pool_(false)
{
}

/// FUSE asks its server at each close(), and the last close of a deleted file writes to the disk.
program_file::~program_file()
{
    if (is_closed_by_pool_)
        finish_in_file_pool(device_, [number = fd_.release()] { close(number); });
}

bool program_file::is_local() const
{
    return std::count(std::begin(local_file_systems), std::end(local_file_systems), file_system_type_) != 0;
}

shared_file adopt_file(unique_fd fd)
{
    if (!fd)
        return nullptr;
    const file_device device = status_of(fd.get()).st_dev;
    return std::make_shared<program_file>(std::move(fd), device);
}

std::optional<struct stat> current_status(const shared_file& file)
{
    const auto ask = [file] {
        struct stat status {};
        return fstat(file->fd(), &status) == 0 ? std::optional(status) : std::nullopt;
    };
    return file->is_local() ? ask() : try_file_call(file->device(), ask).value_or(std::nullopt);
}

std::optional<std::string> read_program_file(const shared_file& file, u64 offset, size_t size)
{
    return try_file_call(file->device(), [=] { return read_at(file->fd(), file->part(), offset, size); });
}

} // namespace op
