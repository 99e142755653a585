#pragma once

#include "daemon/control/signal_witness.h"
#include "libutil++/os/process.h"

namespace op {

/// What operf and ocount measure: a command that they launch, running processes, or everything until a
/// signal.
///
/// A command gets each signal once, from its sender or from us, and is never killed. A signal does not end
/// the measurement of a command, except for the second SIGINT.
class run_target {
public:
    /// Create it before any thread. A command is held until release().
    run_target(const strings& command, std::vector<i32> pids);

    pid_t pid() const { return job_->command.pid(); }
    void release();
    /// Readable when is_over() has something to look at.
    int fd() const { return signals_.fd(); }
    /// Whether the measurement is to end. Call it at least ten times a second.
    /// If fd() is known not to be readable, `may_have_news` may be false, which spares the system calls.
    bool is_over(bool may_have_news = true);
    /// The CPU time of a command that has ended, with that of the children which it waited for.
    std::optional<cpu_usage> usage();
    /// Waits for a command that still runs, and returns its status; 0 without a command.
    int wait();

private:
    struct job {
        std::string name;
        signal_witness witness; ///< before the command, so that it does not inherit the command's channel
        held_command command;
    };
    void receive_signals();
    void pass_on(int signal);

    std::unique_ptr<job> job_; ///< before the signals, so that it does not inherit their mask
    signal_pipe signals_;
    std::vector<i32> pids_;
    std::map<int, i64> undecided_; ///< signals that have arrived, with the time at which to pass them on
    int interrupts_ = 0;
    std::optional<i64> remind_at_; ///< when to say that a command has outlived a signal
};

} // namespace op
