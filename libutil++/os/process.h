#pragma once

#include "libutil++/os/file.h"

#include <csignal>

namespace op {

// Times and durations are nanoseconds.
constexpr i64 second = 1'000'000'000;
constexpr i64 millisecond = 1'000'000;

i64 monotonic_now();
i64 wall_now();
/// When the machine booted, on the wall clock.
i64 boot_time();
/// The CPU time that the calling thread has used.
i64 thread_cpu_time();
void sleep_for(i64 duration);

/// Raises the soft limit on open files to the hard one, and returns it.
u64 raise_descriptor_limit();

bool is_signal_ignored(int signal);

/// Blocks the signals in this thread and its later threads, and delivers them through a signalfd.
class signal_pipe {
public:
    explicit signal_pipe(const std::vector<int>& signals);
    int fd() const { return fd_.get(); }
    /// The number of the next signal that has arrived. Never waits.
    std::optional<int> next() const;

private:
    unique_fd fd_;
};

/// For what wait() gives: the exit status, or 128 plus the number of the signal that ended the process.
int shell_status_of(int wait_status);

/// CPU time, in nanoseconds.
struct cpu_usage {
    i64 user = 0, kernel = 0;
};

/// A child process that is forked at once, but calls exec only when released, so that perf events can be
/// attached to it first.
class held_command {
public:
    explicit held_command(const strings& arguments);
    held_command(const held_command&) = delete;
    held_command& operator=(const held_command&) = delete;
    ~held_command();

    pid_t pid() const { return pid_; }
    /// Lets the child call exec. If that fails, throws with the shell's exit status for it, 126 or 127.
    void release();
    /// The exit status as a shell gives it; nothing while the command still runs. Never waits.
    std::optional<int> status();
    /// Of the command and the children that it waited for. It is known once status() is.
    const cpu_usage& usage() const { return usage_; }

private:
    std::string name_;
    pid_t pid_ = -1;
    unique_fd channel_; ///< a socket to the child, until it is released
    std::optional<int> status_;
    cpu_usage usage_;
};

} // namespace op
