#pragma once

#include "libutil++/os/folder.h"

#include <memory>

/// How opcontrol talks to the daemon: one request and one reply on a Unix socket. The socket has an abstract
/// name, which the session folder's `control` file gives, so the folder may be on any file system.
namespace op {

struct control_request {
    std::string text;
    std::shared_ptr<unique_fd> client;

    /// May be called on any thread.
    void reply(bool success, std::string_view message) const;
};

class control_server {
public:
    explicit control_server(const folder& session_top);
    control_server(const control_server&) = delete;
    control_server& operator=(const control_server&) = delete;
    ~control_server();

    int fd() const { return socket_.get(); }
    /// Never waits for a stranger: clients other than root, or the daemon's own user, are turned away
    /// unheard.
    std::optional<control_request> next() const;

private:
    const folder& top_;
    unique_fd socket_;
};

/// Returns the daemon's message. Throws with its reason, or if it does not answer in time.
std::string ask_daemon(const std::string& session_dir, pid_t pid, std::string_view request);

} // namespace op
