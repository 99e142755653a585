#pragma once

#include "libutil++/os/folder.h"

#include <memory>

/// How opcontrol talks to the daemon, over a Unix socket. On each connection opcontrol sends one request, the
/// daemon confirms its receipt, and when the work is done it sends one reply.
///
/// The socket has an abstract name, which the file `control` in the session folder holds. So that folder may
/// be on a file system that cannot hold sockets.
namespace op {

enum class request_kind : u8 {
    status, ///< the reply's first line is "running" or "paused"; the others are for the user
    start,
    stop,
    dump,
    reset,
    save,
    shutdown,
    unknown, ///< from a newer opcontrol
};

struct control_request {
    request_kind kind = request_kind::unknown;
    std::string session_name; ///< for `save`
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
    /// Writes the `control` file, which the destructor removes. The folder must outlive this object.
    explicit control_server(const folder& session_top);
    control_server(const control_server&) = delete;
    control_server& operator=(const control_server&) = delete;
    ~control_server();

    /// Readable when a client has connected.
    int fd() const { return socket_.get(); }
    /// Nothing if no client waits. Anyone can connect to an abstract socket, so clients other than root and
    /// the daemon's own user are turned away, without waiting for their request.
    std::optional<control_call> next() const;

private:
    const folder& top_;
    unique_fd socket_;
};

/// opcontrol's side. `daemon` is the holder of the session folder's lock. Returns its message. Throws with
/// its reason if the request failed, or if it does not answer in time.
std::string ask_daemon(const std::string& session_dir, pid_t daemon, const control_request& request);

} // namespace op
