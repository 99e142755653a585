#pragma once

#include "libutil++/base/text.h"

namespace op {

/// http[s]://[USER@]HOST[:PORT][/PATH]
struct server_url {
    std::string origin; ///< scheme, host and port
    std::string user;
    std::string path; ///< empty, or with a slash at its start and none at its end

    /// For messages.
    std::string text() const { return origin + path; }
};

/// Throws a usage error, which starts with `what`. It never repeats the text, which may hold a password.
server_url parse_server_url(std::string_view what, std::string_view text);

/// What a flag does not give comes from the environment.
struct server_login {
    std::string password_file; ///< else OPSUITE_FLEET_PASSWORD_FILE; without any, OPSUITE_FLEET_PASSWORD
    std::string ca_file;       ///< else OPSUITE_FLEET_CA_FILE; without any, the system's certificates

    /// Empty if there is none. These throw if a file cannot be used.
    std::string password() const;
    std::string trusted_certificates() const;
};

} // namespace op
