#pragma once

#include "libutil++/os/file.h"

#include <functional>

namespace op {

/// The daemon's way to tell the process that started it that it may exit.
class readiness_pipe {
public:
    explicit readiness_pipe(unique_fd write_end) : write_end_(std::move(write_end)) {}
    /// Call it once.
    void report_ready();

private:
    unique_fd write_end_;
};

/// Forks, and runs `daemon_main` in a child that has its own session, "/" as its working directory, and no
/// descriptors of the caller but stdout and stderr. Call it before any thread is started.
///
/// It returns an exit status in both processes. The parent gets 0 as soon as the child reports that it is
/// ready, or else the status with which the child has ended.
int run_detached(const std::function<int(readiness_pipe&)>& daemon_main);

} // namespace op
