#pragma once

#include "libutil++/os/process.h"

namespace op {

/// What operf and ocount measure: a command that they launch, running processes, or everything until a
/// signal.
class run_target {
public:
    /// Create it before any thread. A command is held until release().
    run_target(const strings& command, std::vector<i32> pids);

    pid_t pid() const { return command_->pid(); }
    void release();
    /// Readable when is_over() has something to look at.
    int fd() const { return signals_.fd(); }
    /// A signal is passed on to a command, which is killed if it has not ended two seconds later.
    /// If fd() is known not to be readable, `may_have_news` may be false, which spares the system calls.
    bool is_over(bool may_have_news = true);
    /// The command's, or 0.
    int status();

private:
    std::unique_ptr<held_command> command_; ///< before the signals, so that it does not inherit their mask
    signal_pipe signals_;
    std::vector<i32> pids_;
    i64 deadline_ = 0;
};

} // namespace op
