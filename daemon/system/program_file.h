#pragma once

#include "daemon/system/file_job.h"
#include "libutil++/os/byte_range.h"
#include "libutil++/os/file.h"

#include <memory>

namespace op {

/// An open file or folder that a profiled program chose. program_root.h opens it. Its descriptor may be used
/// only inside a file call for its device(). Any thread may drop it, since closing is a file call too.
class program_file {
public:
    /// Asks the file system about the file, so it can block.
    program_file(unique_fd fd, file_device device);
    /// A member of an archive. It shares the archive's descriptor and status, and never blocks.
    program_file(std::shared_ptr<const program_file> archive, byte_range member);
    program_file(const program_file&) = delete;
    program_file& operator=(const program_file&) = delete;
    ~program_file();

    int fd() const { return archive_ ? archive_->fd() : fd_.get(); }
    /// Which bytes at fd() are this file's: all, unless it is a member of an archive.
    byte_range part() const { return part_; }
    u64 size() const { return std::min(part_.size, static_cast<u64>(status_.st_size)); }
    file_device device() const { return device_; }
    /// As it was when the file was opened; all zeros if its file system failed to say.
    const struct stat& status() const { return status_; }
    /// Such as OVERLAYFS_SUPER_MAGIC; 0 if it cannot be told.
    u32 file_system_type() const { return file_system_type_; }
    /// Whether fstat() is answered from the kernel's memory, and so needs no file call. Reading may block.
    bool is_local() const;

private:
    unique_fd fd_;
    std::shared_ptr<const program_file> archive_;
    byte_range part_;
    file_device device_;
    struct stat status_ {};
    u32 file_system_type_;
    bool is_closed_by_pool_;
};
using shared_file = std::shared_ptr<const program_file>;

/// Wraps a descriptor that the collector may trust, such as that of a temporary file. Null for none.
shared_file adopt_file(unique_fd fd);

/// fstat(), in a file call unless the file is local. Nothing if its file system does not answer.
std::optional<struct stat> current_status(const shared_file& file);
/// read_at() in a file call. Nothing if its file system does not answer.
std::optional<std::string> read_program_file(const shared_file& file, u64 offset, size_t size);

} // namespace op
