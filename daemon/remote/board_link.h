#pragma once

#include "daemon/remote/link.h"
#include "daemon/remote/session_receiver.h"
#include "daemon/remote/ssh_connection.h"

namespace op {

/// Thrown when the link to the board drops.
class lost_link : public std::exception {};

/// The host's end of the talk with a board's agent. All of its methods throw lost_link, and an error if the
/// agent reports one.
class board_link {
public:
    /// `board` and `signals` must outlive this. The connection must be made by `deadline`.
    board_link(const board_address& board, const signal_pipe& signals, i64 timeout, i64 deadline = INT64_MAX);

    const std::string& collector() const { return connection_.collector(); }
    const std::string& machine() const { return connection_.machine(); }
    void open_run(const std::string& name);
    bool board_has(const std::string& path);
    /// To `place` below the job's folder.
    void copy_file(const std::string& path, const std::string& place);
    /// Runs operf with these arguments, with our input, output and signals. Returns its exit status.
    int record(const strings& arguments, u64 max_size, session_receiver& receiver);
    /// For a run that an earlier link has left.
    void resume(session_receiver& receiver);

    struct fetched_binary {
        unique_fd file; ///< it is empty if the board lacks the binary
        bool is_public = false;
    };
    /// Nothing if a signal comes meanwhile. No further binary may then be asked for.
    std::optional<fetched_binary> fetch_binary(const image& wanted);
    void close_run();

private:
    std::optional<message> next_message();
    std::optional<message> wait_for(std::initializer_list<message_kind> kinds, bool ends_at_signal);
    message answer_of_kind(message_kind kind);
    int receive_run(session_receiver& receiver, bool has_job);
    void forward_signals();

    const board_address& board_;
    const signal_pipe& signals_;
    ssh_connection connection_;
    message_link link_;
};

} // namespace op
