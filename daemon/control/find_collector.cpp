#include "daemon/control/find_collector.h"

#include "daemon/control/channel.h"
#include "libop/session/session_lock.h"
#include "libutil++/base/error.h"

namespace op {
namespace {

/// Asks the daemon that listens for this folder, if there is one, to restore it. Returns its pid if it could
/// not. If it could, the lock tells whether it is this folder's: it may see another at the same path.
std::optional<pid_t> daemon_that_cannot_restore(const std::string& session_dir)
{
    const std::optional<pid_t> daemon = daemon_listening_for(session_dir);
    if (!daemon)
        return std::nullopt;
    try {
        ask_daemon(session_dir, *daemon, {request_kind::restore});
        return std::nullopt;
    } catch (const error&) {
        return daemon_listening_for(session_dir); // it may have ended meanwhile
    }
}

} // namespace

std::optional<pid_t> find_collector(const std::string& session_dir)
{
    if (const std::optional<pid_t> holder = lock_holder(session_dir))
        return holder;
    const std::optional<pid_t> daemon = daemon_that_cannot_restore(session_dir);
    return daemon ? daemon : lock_holder(session_dir);
}

std::string session_dir_meant_by(const std::string& typed)
{
    const std::string resolved = absolute_path(typed);
    std::string_view rest = typed;
    std::string literal = typed.starts_with('/') ? "" : absolute_path(".");
    while (!rest.empty())
        if (const std::string_view name = take_until(rest, '/'); !name.empty() && name != ".")
            literal.append("/").append(name);
    const bool was_replaced =
        literal != resolved && !daemon_listening_for(resolved) && daemon_listening_for(literal);
    return was_replaced ? literal : resolved;
}

void refuse_second_collector(const std::string& session_dir)
{
    if (!daemon_listening_for(session_dir))
        return;
    if (const std::optional<pid_t> daemon = find_collector(session_dir))
        fail("{} is in use by the collector with pid {}; stop it, or choose another --session-dir",
             session_dir, *daemon);
}

} // namespace op
