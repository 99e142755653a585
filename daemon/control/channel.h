#pragma once

#include "libutil++/os/file.h"

#include <memory>

/// How opcontrol talks to the daemon, over a Unix socket. On each connection opcontrol sends one request, the
/// daemon confirms its receipt, and when the work is done it sends one reply.
///
/// The socket has an abstract name, which the file `control` in the session folder holds. So that folder may
/// be on a file system that cannot hold sockets. Unless another process has taken it, the name follows from
/// the folder's path, so a daemon can also be found while its folder is missing.
namespace op {

inline constexpr const char* control_file_name = "control";
constexpr size_t longest_socket_name = 64;
/// A longer request or reply is cut.
constexpr size_t longest_packet = 8192;

enum class request_kind : u8 {
    status, ///< the reply's first line is "running" or "paused"; the others are for the user
    start,
    stop,
    dump,
    reset,
    save,
    shutdown,
    restore,  ///< makes a missing session folder again at once
    snapshot, ///< writes the history that is in memory as a session, or else is a dump
    settings, ///< the reply is those that it was started with, as a daemonrc
    unknown,  ///< from a newer opcontrol
};

struct control_request {
    request_kind kind = request_kind::unknown;
    std::string operand; ///< the name for `save`, or the path of an empty folder for `snapshot`
};

/// The daemon's side of one connection. A copy may be handed to another thread, which then replies.
struct control_call {
    control_request request;
    std::shared_ptr<unique_fd> client;

    // Call one of these once. Neither waits.
    void reply_success(std::string_view message = {}) const;
    void reply_failure(std::string_view problem) const;
};

/// Only the daemon's main thread uses it.
class control_server {
public:
    explicit control_server(const std::string& session_dir);

    /// For the `control` file.
    const std::string& name() const { return name_; }
    /// Gives up the name. Calls that were accepted can still be answered.
    void close() { socket_ = {}; }
    /// Readable when a client has connected.
    int fd() const { return socket_.get(); }
    /// Nothing if no client waits. Anyone can connect to an abstract socket, so clients other than root and
    /// the daemon's own user are turned away, without waiting for their request.
    std::optional<control_call> next() const;

private:
    unique_fd socket_;
    std::string name_;
};

/// The daemon of root's, or of this user's, that listens under the name which follows from this path.
std::optional<pid_t> daemon_listening_for(const std::string& session_dir);

/// opcontrol's side. `daemon` is the holder of the session folder's lock. Returns its message. Throws with
/// its reason if the request failed, or if it does not answer in time.
std::string ask_daemon(const std::string& session_dir, pid_t daemon, const control_request& request);

} // namespace op
