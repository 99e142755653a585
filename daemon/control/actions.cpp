#include "daemon/control/actions.h"

#include "daemon/control/channel.h"
#include "daemon/control/daemon_arguments.h"
#include "daemon/control/find_collector.h"
#include "daemon/control/situation.h"
#include "daemon/control/status.h"
#include "daemon/run/recorder.h"
#include "libutil++/os/process.h"
#include "libutil++/os/scratch_folder.h"

#include <unistd.h>

namespace op {
namespace {

/// Unlike warn(), it does not put the program's name in front: these lines are OProfile's.
void announce(std::string_view line)
{
    std::fputs(strf("{}\n", printable(line)).c_str(), stderr);
}

/// The daemon answers a shutdown before it lets go of the lock, and a start that follows at once needs that.
void wait_for_unlock(const std::string& folder_path, pid_t daemon, i64 patience)
{
    const i64 deadline = monotonic_now() + patience;
    while (lock_holder(folder_path) == daemon && monotonic_now() < deadline)
        sleep_for(5 * millisecond);
}

void shut_down(const std::string& folder_path, pid_t daemon)
{
    announce("Stopping profiling.");
    announce("Killing daemon.");
    try {
        ask_daemon(folder_path, daemon, {request_kind::shutdown});
    } catch (const error&) { // a daemon that could not write its last samples still ends
        wait_for_unlock(folder_path, daemon, second);
        throw;
    }
    wait_for_unlock(folder_path, daemon, 30 * second);
}

/// A daemon that keeps its history in memory writes that into a folder of ours. Any other commits its
/// samples.
void take_snapshot(const control_command& command, const settings& in_force, pid_t daemon)
{
    const time_range recent{.since = wall_now() - settings_told_by(daemon, in_force).history};
    const scratch_folder scratch;
    // The daemon may see another /tmp.
    const std::string path_for_daemon = strf("/proc/{}/fd/{}", getpid(), scratch.place().fd());
    ask_daemon(in_force.session_dir, daemon, {request_kind::snapshot, path_for_daemon});
    if (scratch.place().status("manifest"))
        command.write_bundle(command.action_value, scratch.place().path(), {});
    else
        command.write_bundle(command.action_value, in_force.session_dir + "/samples/current", recent);
}

void act_through_daemon(const control_command& command, const settings& in_force, pid_t daemon)
{
    const std::string& folder_path = in_force.session_dir;
    switch (command.action) {
    case control_action::shutdown:
    case control_action::deinit:
        shut_down(folder_path, daemon);
        break;
    case control_action::stop:
        announce("Stopping profiling.");
        ask_daemon(folder_path, daemon, {request_kind::stop});
        break;
    case control_action::dump:
        ask_daemon(folder_path, daemon, {request_kind::dump});
        break;
    case control_action::reset:
        ask_daemon(folder_path, daemon, {request_kind::reset});
        break;
    case control_action::save:
        ask_daemon(folder_path, daemon, {request_kind::save, command.action_value});
        break;
    case control_action::snapshot:
        take_snapshot(command, in_force, daemon);
        break;
    default:
        break;
    }
}

void act_without_daemon(const control_command& command, const settings& chosen)
{
    const auto lock_session = [&] {
        return session_dir(chosen.session_dir, policy_for(chosen, /*system_wide=*/true));
    };
    switch (command.action) {
    case control_action::save:
        lock_session().save(command.action_value);
        break;
    case control_action::reset:
        if (path_exists(chosen.session_dir + "/samples"))
            lock_session().reset();
        break;
    case control_action::dump:
        fail("no daemon is running in {}; start one with opcontrol --start, or name its folder with "
             "--session-dir",
             chosen.session_dir);
    case control_action::snapshot:
        fail("no daemon is running in {}; oparchive packs what it has written", chosen.session_dir);
    default:
        announce("Daemon not running");
        break;
    }
}

/// For an action that changes no setting.
void carry_out_action(const control_command& command, const settings& in_force)
{
    if (command.action == control_action::init) // OProfile loaded its driver here, and we have none
        return;
    if (command.action == control_action::save)
        check_session_name(command.action_value);
    if (const std::optional<pid_t> daemon = find_collector(in_force.session_dir))
        act_through_daemon(command, in_force, *daemon);
    else
        act_without_daemon(command, in_force);
}

/// Calls `store`. If that fails, a start goes on with a warning, and the result is false. Settings that stand
/// alone would be useless, so for them it is an error.
bool try_to_save_settings(const control_command& command, const std::function<void()>& store)
{
    try {
        store();
        return true;
    } catch (const error& failure) {
        if (!command.starts())
            fail("the settings were not saved: {}; give them together with --start, or set HOME to a "
                 "writable folder",
                 failure.what());
        warn(strf("the settings were not saved: {}; give them again at the next start", failure.what()));
        return false;
    }
}

void configure_running_daemon(const control_command& command, pid_t daemon, const situation& now,
                              const stored_settings& stored)
{
    const bool settings_differ = format_daemonrc(now.wanted) != format_daemonrc(now.active);
    if (settings_differ) {
        const bool is_saved = try_to_save_settings(command, [&] { stored.store_waiting(now.wanted); });
        warn(strf("the daemon is running, so {}; use opcontrol --shutdown first",
                  is_saved ? "the new settings apply at its next start" : "it keeps its settings"));
    } else if (stored.can_be_written()) {
        // The command may have taken back a change that was waiting for the next start.
        try_to_save_settings(command, [&] { stored.store_active(now.active); });
    }
    if (command.action == control_action::start)
        ask_daemon(now.active.session_dir, daemon, {request_kind::start});
}

/// Returns oprofiled's exit status, as soon as it is ready or has failed.
int launch_daemon(const control_command& command, const settings& wanted)
{
    strings arguments = daemon_arguments(wanted);
    for (const std::string& text : wanted.probes) {
        const probe resolved = command.resolve_probe(text);
        if (!resolved.kernel_function.empty()) {
            arguments.push_back("--probe=" + resolved.label);
            continue;
        }
        arguments.push_back(strf("--probe-at={}:{}", resolved.offset.value, resolved.path));
        arguments.push_back("--probe-name=" + resolved.label);
    }
    if (command.action == control_action::start_daemon)
        arguments.emplace_back("--paused");
    if (command.verbose)
        arguments.emplace_back("--verbose");
    return run_sibling("oprofiled", arguments);
}

void check_that_command_is_allowed(const control_command& command)
{
    if (!command.configures() && !command.changes.empty())
        fail_usage("{} takes no settings; give them alone, or with --start", flag_of(command.action));
    // Whether a start is allowed is for the kernel to say.
    const bool needs_root =
        command.has_action() && !command.starts() && command.action != control_action::init;
    if (needs_root && geteuid() != 0)
        fail("{} needs root; use sudo, or profile your own program with operf", flag_of(command.action));
}

/// Empty for a command that saves no settings.
unique_fd lock_settings_for(const control_command& command, const stored_settings& stored)
{
    if (!command.configures())
        return {};
    // The lock is a file, and a wrong setting is to be refused before anything is created.
    settings trial = stored.latest();
    for (const auto& change : command.changes)
        change(trial);
    return stored.lock();
}

} // namespace

int run_sibling(const std::string& name, const strings& arguments)
{
    const std::string program = strf("{}/{}", folder_of(link_target("/proc/self/exe")), name);
    if (access(program.c_str(), X_OK) != 0)
        fail("cannot run {}: {}; install it beside this program", program, errno_text());
    strings command_line{program};
    command_line.insert(command_line.end(), arguments.begin(), arguments.end());
    held_command child(command_line);
    child.release();

    const i64 deadline = monotonic_now() + 120 * second;
    while (monotonic_now() < deadline) {
        if (const std::optional<int> status = child.status())
            return *status;
        sleep_for(2 * millisecond);
    }
    kill(child.pid(), SIGKILL);
    fail("{} did not get ready in two minutes; check that the session folder's disk responds", name);
}

int run_control(const control_command& command)
{
    check_that_command_is_allowed(command);
    const stored_settings stored;
    const unique_fd settings_lock = lock_settings_for(command, stored);
    const situation now = assess_situation(command, stored);
    const auto store_wanted = [&] { stored.store_active(now.wanted); };

    if (!command.configures()) {
        if (command.has_action())
            carry_out_action(command, now.in_force());
    } else if (now.daemon) {
        configure_running_daemon(command, *now.daemon, now, stored);
    } else if (command.starts()) {
        const int status = launch_daemon(command, now.wanted);
        if (status != 0) // settings that do not work are not saved
            return status;
        try_to_save_settings(command, store_wanted);
        announce(strf("Using log file {}/samples/oprofiled.log", now.wanted.session_dir));
        announce("Daemon started.");
    } else {
        try_to_save_settings(command, store_wanted);
    }

    if (command.action == control_action::start)
        announce("Profiler running.");
    if (command.show_status)
        print_status(now.in_force());
    return 0;
}

} // namespace op
