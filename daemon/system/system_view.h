#pragma once

#include "daemon/system/perf_kernel.h"

#include <cerrno>

#include <unistd.h>

namespace op {

/// The problem of an image whose file, perf map or jitdump could not be opened for EMFILE.
inline constexpr const char* out_of_descriptors_problem =
    "the collector ran out of descriptors; raise the limit with ulimit -n";

/// The collector's only way to /proc, /sys and perf events. Tests pass a folder that stands for "/" and a
/// fake kernel. An import passes none(), in which no file exists. It never changes, so any thread may use it.
class system_view {
public:
    explicit system_view(std::string root = {}, perf_kernel& perf = running_kernel())
        : root_(std::move(root)), perf_(&perf)
    {
    }
    /// Has no files at all.
    static system_view none() { return system_view("/dev/null"); }

    perf_kernel& perf() const { return *perf_; }
    /// Where a path such as "/proc/modules" is to be found.
    std::string path(std::string_view absolute) const { return std::string(root_).append(absolute); }
    /// "/proc/TASK/entry". Any thread's id will do, which matters once a main thread has exited.
    std::string task_path(i32 task, std::string_view entry) const
    {
        return path("/proc/" + std::to_string(task) + "/").append(entry);
    }

    /// A test that is much cheaper than a look into /proc, which makes the kernel create an entry there.
    bool may_have_task(i32 task) const
    {
        const bool shows_our_own_tasks = root_.empty();
        return !shows_our_own_tasks || getpgid(task) >= 0 || errno != ESRCH;
    }

    /// The trimmed text of a small file; empty if it cannot be read.
    std::string text(std::string_view absolute) const { return read_setting(path(absolute)); }

    // A task that waits for a hung file system may hold locks that these need. Where it matters they are file
    // calls, and give an empty result if the task does not answer.

    /// The whole of "/proc/TASK/entry"; empty if it cannot be read.
    std::string task_text(i32 task, std::string_view entry) const;
    /// Where a link such as "/proc/TASK/exe" points; empty if it cannot be read.
    std::string task_link(i32 task, std::string_view entry) const;
    /// At most `size` bytes of the task's arguments, each ended by a zero byte.
    std::string command_line(i32 task, size_t size) const;
    /// Bytes of the task's memory. Empty unless all of them can be read.
    std::string memory(i32 task, runtime_address start, size_t size) const;

private:
    std::string read_task_bytes(i32 task, std::string_view entry, u64 offset, size_t size) const;

    std::string root_;
    perf_kernel* perf_;
};

} // namespace op
