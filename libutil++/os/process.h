#pragma once

#include "libutil++/os/file.h"

#include <csignal>

namespace op {

constexpr i64 second = 1'000'000'000;
constexpr i64 millisecond = 1'000'000;

i64 monotonic_now();
i64 wall_now();
/// On the wall clock.
i64 boot_time();
void sleep_for(i64 duration);

/// Raises the soft limit on open files to the hard one, and returns it.
u64 raise_descriptor_limit();

/// Blocks the signals in this thread and its later threads, and delivers them through a descriptor.
class signal_pipe {
public:
    explicit signal_pipe(const std::vector<int>& signals);
    int fd() const { return fd_.get(); }
    /// The number of the next signal that has arrived.
    std::optional<int> next() const;

private:
    unique_fd fd_;
};

/// CPU time, in nanoseconds.
struct cpu_usage {
    i64 user = 0, kernel = 0;
};

/// A command that is forked at once, and runs only when released, so that events can be attached first.
class held_command {
public:
    explicit held_command(const strings& arguments);
    held_command(const held_command&) = delete;
    held_command& operator=(const held_command&) = delete;
    ~held_command();

    pid_t pid() const { return pid_; }
    /// Throws, with the shell's status 126 or 127, if the command cannot be run.
    void release();
    /// The status as a shell gives it, once the command has ended.
    std::optional<int> status();
    /// Of the command and the children that it waited for. It is known once status() is.
    const cpu_usage& usage() const { return usage_; }

private:
    std::string name_;
    pid_t pid_ = -1;
    unique_fd channel_;
    std::optional<int> status_;
    cpu_usage usage_;
};

} // namespace op
