#pragma once

#include "daemon/remote/child_process.h"
#include "daemon/remote/link.h"

namespace op {

/// On the board: the operf that records, with its command. Their input and output go through the link.
class board_job {
public:
    /// `folder` is where it runs; empty for the agent's own.
    board_job(const strings& command, const std::string& folder);
    board_job(const board_job&) = delete;
    board_job& operator=(const board_job&) = delete;
    /// Hangs up on a job that still runs.
    ~board_job();

    /// No bytes mean the end of the input.
    void give_input(std::string_view bytes);
    void close_output() { output_.read = {}; }
    void pass_on(int signal);

    using interests = std::array<pollfd, 3>;
    interests what_to_poll(const message_link& link) const;
    void serve(const interests& polled, message_link& link);
    /// The exit status, once the job has ended and what it wrote has been sent.
    std::optional<int> outcome() const { return outcome_; }

private:
    static void send_output(pipe_ends& from, message_kind kind, message_link& link);
    static void send_rest_of_output(pipe_ends& from, message_kind kind, message_link& link);

    pipe_ends input_ = make_pipe(), output_ = make_pipe(), errors_ = make_pipe();
    outlet to_input_{input_.write.get()};
    bool owes_receipt_ = false; ///< for input
    child_process process_;
    std::optional<int> outcome_;
};

} // namespace op
