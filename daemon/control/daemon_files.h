#pragma once

#include "libop/session/session_dir.h"

namespace op {

/// The daemon's own files in its session folder: `control`, and samples/oprofiled.log. It is used by the
/// thread that uses the folder, which must outlive it.
class daemon_files {
public:
    /// Writes the `control` file, which the destructor removes.
    daemon_files(const session_dir& session, std::string socket_name);
    daemon_files(const daemon_files&) = delete;
    daemon_files& operator=(const daemon_files&) = delete;
    ~daemon_files();

    /// Sends stdout and stderr to the log.
    void open_log();
    /// Makes again those that were removed or renamed. Throws if it cannot.
    void restore();

private:
    void write_control_file();

    const session_dir& session_;
    std::string socket_name_;
    unique_fd control_file_, log_;
};

} // namespace op
