#include "daemon/control/actions.h"

#include "daemon/control/channel.h"
#include "daemon/control/daemon_arguments.h"
#include "daemon/events/encoding.h"
#include "daemon/run/recorder.h"
#include "libop/config/daemonrc.h"
#include "libutil++/os/process.h"

#include <unistd.h>

namespace op {
namespace {

void say(std::string_view line)
{
    std::fputs(strf("{}\n", printable(line)).c_str(), stderr);
}

void print_status(const settings& s)
{
    std::string text = "Daemon not running\n", details;
    if (const auto pid = lock_holder(s.session_dir)) {
        const std::string answer = ask_daemon(s.session_dir, *pid, "status");
        std::string_view rest = answer;
        text = strf("Daemon {}: pid {}\n", take_until(rest, '\n'), *pid);
        details = rest;
    }
    text += strf("Session-dir: {}\n", s.session_dir);
    for (size_t i = 0; i < std::max<size_t>(s.events.size(), s.probes.empty() ? 1 : 0); ++i)
        text += strf("Event {}: {}\n", i, s.events.empty() ? "default" : s.events[i]);
    text += strf("Separate options: {}\nvmlinux file: {}\nImage filter: {}\nCall-graph depth: {}\n",
                 s.separate_text(), s.has_vmlinux() ? s.vmlinux : "none",
                 s.image_filter.empty() ? "none" : join(s.image_filter, ","), s.callgraph_depth);
    for (const auto& [label, size] : {std::pair("Buffer size", s.buffer_size),
                                      {"CPU buffer watershed", s.buffer_watershed},
                                      {"CPU buffer size", s.cpu_buffer_size}})
        if (size != 0)
            text += strf("{}: {}\n", label, size);
    text += strf("Use kallsyms: {}\n", s.use_kallsyms == yes_no::no || s.has_vmlinux() ? "no" : "yes");
    static const std::map<std::string, const char*> labels = {
        {"PROBES", "Probes"},     {"FLUSH_INTERVAL", "Flush interval"},
        {"MAX_SIZE", "Max size"}, {"PIDS", "Pids"},
        {"CPUS", "CPUs"},         {"CGROUP", "Cgroup"},
        {"GROUP", "Group"}};
    for (const auto& [key, value] : list_settings(s))
        if (labels.contains(key) && !value.empty())
            text += strf("{}: {}\n", labels.at(key), value);
    text += details;
    for (std::string_view rest = text; !rest.empty();)
        std::puts(printable(take_until(rest, '\n')).c_str());
}

int launch_daemon(const settings& s, const control_command& command)
{
    strings arguments = daemon_arguments(s);
    for (const std::string& text : s.probes) {
        const probe found = command.resolve_probe(text);
        arguments.insert(arguments.end(), {strf("--probe-at={}:{}", found.offset.value, found.path),
                                           "--probe-name=" + found.label});
    }
    if (command.action == "start-daemon")
        arguments.emplace_back("--paused");
    if (command.verbose)
        arguments.emplace_back("--verbose");
    return run_sibling("oprofiled", arguments);
}

void shut_down(const std::string& place, pid_t pid)
{
    say("Stopping profiling.");
    say("Killing daemon.");
    std::optional<error> failure;
    try {
        ask_daemon(place, pid, "shutdown");
    } catch (const error& e) {
        failure = e;
    }
    for (const i64 end = monotonic_now() + (failure ? 1 : 30) * second;
         lock_holder(place) == pid && monotonic_now() < end;)
        sleep_for(5 * millisecond);
    if (failure)
        throw error(failure->what());
}

/// For an action that changes no setting.
void act(const control_command& command, const settings& s)
{
    const std::string& action = command.action;
    const auto pid = lock_holder(s.session_dir);
    if (action == "save")
        check_session_name(command.save_name);
    if (action == "init") {
        // There is no driver to load.
    } else if (pid && (action == "shutdown" || action == "deinit")) {
        shut_down(s.session_dir, *pid);
    } else if (pid) {
        if (action == "stop")
            say("Stopping profiling.");
        ask_daemon(s.session_dir, *pid, action == "save" ? "save " + command.save_name : action);
    } else if (action == "save") {
        session_dir(s.session_dir, policy_for(s, true)).save(command.save_name);
    } else if (action == "reset") {
        if (path_exists(s.session_dir + "/samples"))
            session_dir(s.session_dir, policy_for(s, true)).reset();
    } else if (action == "dump") {
        fail("no daemon is running in {}; start one with opcontrol --start", s.session_dir);
    } else {
        say("Daemon not running");
    }
}

/// What a call of opcontrol starts from.
struct situation {
    settings active; ///< of the daemon, if one runs
    settings wanted; ///< with the command's changes
    std::optional<pid_t> daemon;
};

/// Where settings cannot be saved, the stored ones do not tell which folder the daemon has.
std::string session_dir_without_settings(const std::string& stored_dir)
{
    const strings places = session_dirs_of_running_daemons();
    if (places.empty() || std::find(places.begin(), places.end(), stored_dir) != places.end())
        return stored_dir;
    if (places.size() > 1)
        fail("daemons run in {}; choose one with --session-dir", join(places, " and "));
    return places[0];
}

situation assess(const control_command& command, const stored_settings& stored)
{
    const bool is_root = geteuid() == 0;
    const bool is_unsaved = is_root && !stored.can_be_written();
    situation now{stored.active(), stored.latest()};
    const std::string stored_dir = now.active.session_dir;
    if (command.session_dir && (command.starts() || !command.configures()))
        now.active.session_dir = *command.session_dir;
    else if (is_unsaved)
        now.active.session_dir = session_dir_without_settings(stored_dir);
    if (is_root || !command.configures())
        now.daemon = lock_holder(now.active.session_dir);
    if (const auto started_with = is_unsaved && now.daemon ? settings_of_daemon(*now.daemon) : std::nullopt)
        now.active = now.wanted = *started_with;

    for (const auto& change : command.changes)
        change(now.wanted);
    now.wanted.session_dir = command.session_dir.value_or(now.wanted.session_dir);
    const bool starts_elsewhere = is_root && command.starts() && now.active.session_dir != stored_dir;
    if (const auto other = starts_elsewhere ? lock_holder(stored_dir) : std::nullopt)
        warn(
            strf("the collector with pid {} goes on in {}; reach it with --session-dir", *other, stored_dir));
    return now;
}

/// Settings that stand alone are useless unless they are saved. A start is not.
bool save_settings(const control_command& command, const std::function<void()>& store)
{
    try {
        store();
        return true;
    } catch (const error& e) {
        if (!command.starts())
            fail("the settings were not saved: {}; give them together with --start, or set HOME to a "
                 "writable folder",
                 e.what());
        warn(strf("the settings were not saved: {}; give them again at the next start", e.what()));
        return false;
    }
}

void configure_running_daemon(const control_command& command, const situation& now,
                              const stored_settings& stored)
{
    if (format_daemonrc(now.wanted) != format_daemonrc(now.active)) {
        const bool is_saved = save_settings(command, [&] { stored.store_waiting(now.wanted); });
        warn(strf("the daemon is running, so {}; use opcontrol --shutdown first",
                  is_saved ? "the new settings apply at its next start" : "it keeps its settings"));
    } else if (stored.can_be_written()) { // a change that was waiting has been taken back
        save_settings(command, [&] { stored.store_active(now.active); });
    }
    if (command.action == "start")
        ask_daemon(now.active.session_dir, now.daemon.value_or(0), "start");
}

} // namespace

int run_sibling(const std::string& name, const strings& arguments)
{
    strings words{strf("{}/{}", folder_of(link_target("/proc/self/exe")), name)};
    if (access(words[0].c_str(), X_OK) != 0)
        fail("cannot run {}: {}; install it beside this program", words[0], errno_text());
    words.insert(words.end(), arguments.begin(), arguments.end());
    held_command child(words);
    child.release();
    for (const i64 end = monotonic_now() + 120 * second; monotonic_now() < end; sleep_for(2 * millisecond))
        if (const auto status = child.status())
            return *status;
    kill(child.pid(), SIGKILL);
    fail("{} did not get ready in two minutes; check that the session folder's disk responds", name);
}

int run_control(const control_command& command)
{
    if (!command.configures() && !command.changes.empty())
        fail_usage("--{} takes no settings; give them alone, or with --start", command.action);
    if (geteuid() != 0 && !command.action.empty() && !command.starts() && command.action != "init")
        fail("--{} needs root; use sudo, or profile your own program with operf", command.action);
    const stored_settings stored;
    const situation now = assess(command, stored);
    const settings& in_force = now.daemon ? now.active : now.wanted;

    if (!command.configures()) {
        if (!command.action.empty())
            act(command, in_force);
    } else if (now.daemon) {
        configure_running_daemon(command, now, stored);
    } else {
        if (const int status = command.starts() ? launch_daemon(now.wanted, command) : 0)
            return status;
        save_settings(command, [&] { stored.store_active(now.wanted); });
        if (command.starts()) {
            say(strf("Using log file {}/samples/oprofiled.log", now.wanted.session_dir));
            say("Daemon started.");
        }
    }
    if (command.action == "start")
        say("Profiler running.");
    if (command.show_status)
        print_status(in_force);
    return 0;
}

} // namespace op
