#pragma once

#include "daemon/remote/child_process.h"
#include "daemon/remote/outlet.h"
#include "libutil++/os/process.h"

namespace op {

/// The exit status when the board cannot be reached, or the link drops. It is ssh's own.
constexpr int lost_link_status = 255;

struct board_address {
    strings ssh{"ssh"};    ///< the command, with the user's flags for it
    std::string host;      ///< USER@BOARD
    std::string collector; ///< a static operf for the board; empty to choose one
};

/// One run of ssh, at whose far end the board's agent runs. The collector is put on the board if it is
/// missing.
class ssh_connection {
public:
    /// Throws if that fails, if it is not done by `deadline`, or if one of the `signals` arrives.
    ssh_connection(const board_address& board, const signal_pipe& signals, i64 deadline = INT64_MAX);

    // From and to the agent.
    int input() const { return ssh_.from.read.get(); }
    int output() const { return ssh_.to.write.get(); }
    /// On this machine.
    const std::string& collector() const { return collector_; }
    /// The board's `uname -m`.
    const std::string& machine() const { return machine_; }

private:
    struct ssh_process {
        explicit ssh_process(const board_address& board);
        ssh_process(const ssh_process&) = delete;
        ssh_process& operator=(const ssh_process&) = delete;
        ~ssh_process();

        pipe_ends to = make_pipe(), from = make_pipe();
        child_process process;
    };
    std::string next_word_from_board();
    [[noreturn]] void fail_to_connect();

    const board_address& board_;
    const signal_pipe& signals_;
    i64 deadline_;
    ssh_process ssh_;
    outlet to_board_;
    std::string machine_, collector_;
};

} // namespace op
