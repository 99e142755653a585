#pragma once

#include "libutil++/base/text.h"

#include <csignal>

/// What operf on the host and its agent on the board tell each other. doc/architecture.md has the order.
namespace op {

/// Raise it with any change here. The two ends are built apart, and refuse each other if it differs.
constexpr u64 link_version = 1;

/// These are passed on to the job. A message gives the index here, since architectures number them
/// differently.
inline constexpr int forwarded_signals[] = {SIGINT, SIGQUIT, SIGHUP, SIGTERM, SIGUSR1, SIGUSR2};

/// The comments give the fields that each kind uses.
enum class message_kind : u8 {
    heartbeat,

    // From the host.
    set_timeout,     ///< number: nanoseconds of silence after which the link counts as dropped
    open_run,        ///< name: the run, which is new or was left by a dropped link
    ask_for_command, ///< name: a path, which the board may have
    copied_file,     ///< name: the path below the job's folder; number: its mode; bytes: the next piece
    start_job,       ///< words: operf's arguments; number: the limit of the session's size
    resume,          ///< the run's collector is to end, if it has not, and its session is to be sent
    job_input,       ///< bytes, or none at the end; the next comes after `input_taken`
    close_output,    ///< nobody reads the job's standard output any more
    signal,          ///< number: an index in forwarded_signals
    ask_for_binary,  ///< number: its content key; name: its recorded path
    close_run,       ///< the host has all that it wants, so the run's folder can go

    // From the board.
    hello,       ///< number: link_version
    has_command, ///< number: 1 or 0
    input_taken,
    job_output,    ///< bytes
    job_errors,    ///< bytes
    session_piece, ///< name: the path within the session; bytes: what is appended there
    manifest,      ///< bytes; it follows the pieces that it commits
    run_ended,     ///< number: the exit status; the last manifest has been sent
    binary_piece,  ///< bytes
    binary_ended,  ///< number: 1 if all users of the board may read it
    run_closed,
    failure, ///< bytes: the text of the error that ends the agent
};

struct message {
    message_kind kind = message_kind::heartbeat;
    u64 number = 0;
    std::string name;
    std::string bytes;
    strings words;
};

/// The most that `bytes` holds of a file.
constexpr size_t largest_file_piece = 32 << 10;

} // namespace op
