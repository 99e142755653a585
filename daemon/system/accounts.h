#pragma once

#include "daemon/system/system_view.h"

#include <map>

/// Users and groups, from /etc/passwd and /etc/group alone: a static program cannot load the name service's
/// modules, and a daemon must not wait for a directory server.
namespace op {

/// By name or number. Throws if there is no such group.
gid_t group_id_of(const std::string& name);

/// Remembers the names that it has looked up.
class user_names {
public:
    explicit user_names(system_view system) : system_(std::move(system)) {}
    /// The number, as text, for a user without a name.
    const std::string& name_of(uid_t user);

private:
    system_view system_;
    std::map<uid_t, std::string> names_;
};

} // namespace op
