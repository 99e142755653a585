#include "daemon/control/situation.h"

#include "daemon/control/daemon_arguments.h"
#include "daemon/control/find_collector.h"
#include "libutil++/base/error.h"

#include <unistd.h>

namespace op {
namespace {

/// Where settings cannot be saved, the stored session folder need not be the daemon's. So look for daemons.
std::string session_dir_of_unsaved_daemon(const std::string& stored_dir)
{
    const strings in_use = session_dirs_of_running_daemons();
    const bool stored_is_in_use = std::find(in_use.begin(), in_use.end(), stored_dir) != in_use.end();
    if (in_use.empty() || stored_is_in_use)
        return stored_dir;
    if (in_use.size() > 1)
        fail("daemons run in {}; choose one with --session-dir", join(in_use, " and "));
    return in_use.front();
}

/// The session folder in which to look for the daemon.
std::string addressed_session_dir(const control_command& command, const std::string& stored_dir,
                                  bool cannot_save)
{
    // As a mere setting, --session-dir is for the next start, and the daemon is still in the old folder.
    const bool only_changes_settings = command.configures() && !command.starts();
    if (command.session_dir && !only_changes_settings)
        return *command.session_dir;
    return cannot_save ? session_dir_of_unsaved_daemon(stored_dir) : stored_dir;
}

void warn_of_collector_left_in(const std::string& old_dir)
{
    if (const std::optional<pid_t> other = find_collector(old_dir))
        warn(strf("the collector with pid {} goes on in {}; reach it with --session-dir", *other, old_dir));
}

} // namespace

situation assess_situation(const control_command& command, const stored_settings& stored)
{
    const bool is_root = geteuid() == 0;
    const bool cannot_save = is_root && !stored.can_be_written();
    situation now{.active = stored.active(), .wanted = stored.latest()};
    const std::string stored_dir = now.active.session_dir;
    now.active.session_dir = addressed_session_dir(command, stored_dir, cannot_save);

    // A plain user's settings are that user's own, and have nothing to do with root's daemon.
    const bool concerns_daemon = is_root || !command.configures();
    if (concerns_daemon)
        now.daemon = find_collector(now.active.session_dir);
    if (now.daemon && cannot_save) {
        if (const std::optional<settings> started_with = settings_of_daemon(*now.daemon)) {
            now.active = *started_with;
            now.wanted = *started_with;
        }
    }

    for (const auto& change : command.changes)
        change(now.wanted);
    if (command.session_dir)
        now.wanted.session_dir = *command.session_dir;

    const bool starts_in_other_dir = is_root && command.starts() && now.active.session_dir != stored_dir;
    if (starts_in_other_dir)
        warn_of_collector_left_in(stored_dir);
    return now;
}

} // namespace op
