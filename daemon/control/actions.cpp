#include "daemon/control/actions.h"

#include "daemon/control/channel.h"
#include "daemon/events/encoding.h"
#include "daemon/recorder.h"
#include "libop/daemonrc.h"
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
    strings arguments;
    for (const auto& [key, value] : list_settings(s))
        arguments.push_back(strf("--setting={}={}", key, value));
    if (!s.events.empty())
        arguments.push_back("--events=" + join(s.events, ","));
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
    const stored_settings stored;
    const bool starts = command.action == "start" || command.action == "start-daemon";
    const bool configures =
        starts || (command.action.empty() &&
                   (!command.changes.empty() || (command.session_dir && !command.show_status)));
    if (!configures && !command.changes.empty())
        fail_usage("--{} takes no settings; give them alone, or with --start", command.action);
    if (geteuid() != 0 && !command.action.empty() && !starts && command.action != "init")
        fail("--{} needs root; use sudo, or profile your own program with operf", command.action);

    settings active = stored.active();
    settings wanted = stored.latest();
    for (const auto& change : command.changes)
        change(wanted);
    wanted.session_dir = command.session_dir.value_or(wanted.session_dir);
    if (const auto other =
            starts && geteuid() == 0 && wanted.session_dir != active.session_dir && command.session_dir
                ? lock_holder(active.session_dir)
                : std::nullopt)
        warn(strf("the collector with pid {} goes on in {}; reach it with --session-dir", *other,
                  active.session_dir));
    if (command.session_dir && (starts || !configures))
        active.session_dir = *command.session_dir;
    const auto running = geteuid() == 0 || !configures ? lock_holder(active.session_dir) : std::nullopt;

    if (!configures) {
        if (!command.action.empty())
            act(command, running ? active : wanted);
    } else if (running) {
        if (format_daemonrc(wanted) != format_daemonrc(active)) {
            stored.store_waiting(wanted);
            warn("the daemon is running, so the new settings apply at its next start; use opcontrol "
                 "--shutdown first");
        } else {
            stored.store_active(active); // a change that was waiting has been taken back
        }
        if (command.action == "start")
            ask_daemon(active.session_dir, *running, "start");
    } else {
        if (const int status = starts ? launch_daemon(wanted, command) : 0)
            return status;
        stored.store_active(wanted);
        if (starts) {
            say(strf("Using log file {}/samples/oprofiled.log", wanted.session_dir));
            say("Daemon started.");
        }
    }
    if (command.action == "start")
        say("Profiler running.");
    if (command.show_status)
        print_status(running ? active : wanted);
    return 0;
}

} // namespace op
