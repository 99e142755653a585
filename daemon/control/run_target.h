#pragma once

#include "daemon/control/signal_witness.h"
#include "libutil++/os/process.h"

namespace op {

/// What operf and ocount measure: a command that they launch, running processes, or the whole system. It
/// receives the signals, and decides when the measurement is over. Only the main thread uses it.
///
/// Without a command, SIGINT, SIGTERM or SIGHUP ends the measurement. With one, signals are meant for the
/// command: it gets each of them once, from the sender or from us, and we never kill it. The measurement ends
/// when the command does, or at the second SIGINT.
class run_target {
public:
    /// Create it before any thread, since it forks and blocks signals. A command waits for release().
    run_target(const strings& command, std::vector<i32> pids);

    /// From now on SIGHUP ends the measurement and wait(), even if the command ignores it.
    void end_at_hangup() { ends_at_hangup_ = true; }
    /// Of the command; there must be one.
    pid_t pid() const { return job_->command.pid(); }
    /// Lets the command run, if there is one. Throws if it cannot be run.
    void release();
    /// Readable when a signal has arrived.
    int fd() const { return signals_.fd(); }
    /// Passes on signals, and tells whether the measurement is to end. Call it at least ten times a second.
    /// If fd() is known not to be readable, `may_have_signal` may be false, which spares the system calls.
    bool is_over(bool may_have_signal = true);
    /// After the measurement: whether SIGINT or SIGTERM has come since the last call, with no command left to
    /// pass it on to.
    bool take_interrupt();
    /// The CPU time of a command that has ended, with that of the children which it waited for.
    std::optional<cpu_usage> usage();
    /// Waits for a command that still runs, and returns its exit status; 0 without a command.
    int wait();

private:
    struct job {
        std::string name;
        /// Forked before the command, so that it does not inherit the socket that releases the command.
        signal_witness witness;
        held_command command;
    };
    bool command_has_ended() { return job_->command.status().has_value(); }
    bool processes_have_ended() const;
    void receive_signals();
    void pass_on(int signal);
    void remind_if_due();

    /// Null without a command. Forked before the signals are blocked, so that it does not inherit their mask.
    std::unique_ptr<job> job_;
    signal_pipe signals_;
    std::vector<i32> pids_;
    std::map<int, i64> delayed_signals_; ///< those that have arrived, with the time at which to pass each on
    bool ends_at_hangup_ = false, is_hung_up_ = false;
    int interrupt_count_ = 0;      ///< of SIGINT
    std::optional<i64> remind_at_; ///< when to tell the user that the command has outlived a SIGINT
};

} // namespace op
