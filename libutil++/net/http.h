#pragma once

#include "libutil++/base/error.h"
#include "libutil++/net/server.h"

namespace op {

/// Why a server did not do what it was asked.
enum class server_fault : u8 {
    passing, ///< no connection, no reply, or an error of the server's own: the same request may succeed later
    lasting, ///< somebody must change something first
    denied,  ///< the account lacks a right
    missing, ///< what the request names does not exist
};

class server_error : public error {
public:
    server_error(const std::string& text, server_fault fault) : error(text), fault_(fault) {}
    server_fault fault() const { return fault_; }

private:
    server_fault fault_;
};

struct http_file {
    std::string name;
    std::string_view bytes;
};

struct http_post {
    std::string path; ///< from the server's root
    std::vector<std::pair<std::string, std::string>> parameters;
    strings headers;
    std::string_view body;
    std::vector<http_file> files; ///< sent as a form, in the place of the body
    /// Gets the body of a successful reply, piece by piece. It may throw.
    std::function<void(std::string_view)> receive;
    long most_silent_seconds = 60;
};

struct http_reply {
    long status = 0;
    std::string complaint; ///< the start of the body, if it is no success; never with the password

    bool is_success() const { return status == 200; }
    /// A timeout, too many requests, or an error of the server's own.
    bool may_be_passing() const { return status == 408 || status == 429 || status >= 500; }
};

/// A connection to one server. It verifies TLS, obeys the usual proxy variables, and follows no redirect.
class http_client {
public:
    /// Sends `user` and `password` by basic authentication, unless `user` is empty.
    http_client(std::string origin, std::string user, std::string password, std::string ca_file);

    /// Throws a server_error if no whole reply arrives.
    http_reply post(const http_post& request);

private:
    std::string url_of(const http_post& request) const;

    std::string origin_, user_, password_, ca_file_;
    std::unique_ptr<void, void (*)(void*)> handle_; ///< a CURL
};

} // namespace op
