#pragma once

#include "daemon/system/program_file.h"
#include "daemon/system/system_view.h"

namespace op {

struct opened_file {
    shared_file file;
    /// Without a file, an errno. EPERM stands for another user's FUSE mount, and ETIMEDOUT for a file system
    /// that is known to hang.
    int cause = 0;
};

/// The problem of an image whose file, perf map or jitdump could not be read for that cause.
inline constexpr const char* hung_file_system_problem =
    "its file system did not answer the collector; check that mount, or run the program from a local disk";

/// The one way to open a file whose path a profiled program chose. It opens only regular files, and only to
/// read, so it never starts a device's driver or waits on a FIFO. It stays off other users' FUSE mounts.
/// Paths and symbolic links are resolved inside the task's root folder, and cannot leave it.
///
/// All that opens can block, so it belongs inside a file call, which it moves to the device that it reaches.
class program_root {
public:
    /// The files as a task sees them.
    program_root(system_view system, i32 task) : system_(std::move(system)), task_(task) {}
    /// The files as the collector sees them.
    explicit program_root(system_view system = system_view()) : system_(std::move(system)) {}

    opened_file open(std::string_view path) const;
    /// The result serves only for open_in(). The path's last component may not be a symbolic link.
    opened_file open_folder(std::string_view path) const;
    /// A file in that folder, which may not be a symbolic link.
    opened_file open_in(const program_file& folder, const std::string& name) const;
    /// The file behind a link such as /proc/TASK/exe, which the task holds.
    opened_file open_link(std::string_view entry) const;

    /// Such a file system's server belongs to a user, who could leave every call on it unanswered.
    bool is_foreign_fuse(file_device device) const;

private:
    struct place;
    place enter(int folder, const std::string& name, int flags, std::optional<file_device> from) const;
    place enter_link(std::string_view entry) const;
    place enter_root() const;
    place walk(std::string_view path, bool follows_last_link) const;
    static opened_file open_to_read(const place& found);

    system_view system_;
    std::optional<i32> task_;
};

} // namespace op
