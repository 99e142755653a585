#include "daemon/control/status.h"

#include "daemon/control/channel.h"
#include "daemon/control/find_collector.h"
#include "libop/config/daemonrc.h"
#include "libutil++/base/error.h"
#include "libutil++/os/process.h"

#include <cstdio>

namespace op {
namespace {

std::string status_of_events(const settings& chosen)
{
    if (chosen.events.empty() && chosen.probes.empty())
        return "Event 0: default\n";
    std::string text;
    for (size_t index = 0; index < chosen.events.size(); ++index)
        text += strf("Event {}: {}\n", index, chosen.events[index]);
    return text;
}

/// The lines that OProfile's opcontrol prints too.
std::string status_of_classic_settings(const settings& chosen)
{
    std::string text = strf("Session-dir: {}\n", chosen.session_dir);
    text += status_of_events(chosen);
    text += strf("Separate options: {}\n", chosen.separate_text());
    text += strf("vmlinux file: {}\n", chosen.has_vmlinux() ? chosen.vmlinux : "none");
    text += strf("Image filter: {}\n", chosen.image_filter.empty() ? "none" : join(chosen.image_filter, ","));
    text += strf("Call-graph depth: {}\n", chosen.callgraph_depth);
    if (chosen.buffer_size != 0)
        text += strf("Buffer size: {}\n", chosen.buffer_size);
    if (chosen.buffer_watershed != 0)
        text += strf("CPU buffer watershed: {}\n", chosen.buffer_watershed);
    if (chosen.cpu_buffer_size != 0)
        text += strf("CPU buffer size: {}\n", chosen.cpu_buffer_size);
    return text;
}

std::string status_of_further_settings(const settings& chosen)
{
    // By their keys in daemonrc. They are shown only if they have a value.
    static const std::map<std::string, const char*> captions = {
        {"PROBES", "Probes"},     {"FLUSH_INTERVAL", "Flush interval"},
        {"MAX_SIZE", "Max size"}, {"PIDS", "Pids"},
        {"CPUS", "CPUs"},         {"CGROUP", "Cgroup"},
        {"GROUP", "Group"},       {"LABELS", "Labels"},
        {"WEIGHTS", "Weights"},   {"PRESET", "Preset"}};
    const bool uses_kallsyms = chosen.use_kallsyms != yes_no::no && !chosen.has_vmlinux();
    std::string text = strf("Use kallsyms: {}\n", uses_kallsyms ? "yes" : "no");
    for (const auto& [key, value] : list_settings(chosen))
        if (captions.contains(key) && !value.empty())
            text += strf("{}: {}\n", captions.at(key), value);
    if (chosen.spares_flash())
        text += strf("Write interval: {}\nHistory: {}\n", chosen.write_interval / second,
                     chosen.history / second);
    if (chosen.wall)
        text += "Wall-clock time: yes, with stacks\n";
    if (chosen.children)
        text += "Existing children: yes\n";
    if (!chosen.script_frames)
        text += "Script frames: no\n";
    if (chosen.record_command)
        text += "Record command lines: yes\n";
    return text;
}

} // namespace

settings settings_told_by(pid_t daemon, const settings& stored)
{
    try {
        const std::string text = ask_daemon(stored.session_dir, daemon, {request_kind::settings});
        if (text.size() + 1 >= longest_packet)
            return stored;
        settings told = parse_daemonrc(text, "the daemon's settings");
        told.session_dir = stored.session_dir;
        return told;
    } catch (const error&) { // the first release's daemon does not know the request
        return stored;
    }
}

void print_status(settings in_force)
{
    std::string headline = "Daemon not running\n";
    std::string details;
    if (const std::optional<pid_t> daemon = find_collector(in_force.session_dir)) {
        const std::string answer = ask_daemon(in_force.session_dir, *daemon, {request_kind::status});
        std::string_view lines = answer;
        const std::string_view running_or_paused = take_until(lines, '\n');
        headline = strf("Daemon {}: pid {}\n", running_or_paused, *daemon);
        details = lines;
        in_force = settings_told_by(*daemon, in_force);
    }
    const std::string text =
        headline + status_of_classic_settings(in_force) + status_of_further_settings(in_force) + details;
    std::string_view lines = text;
    while (!lines.empty())
        std::puts(printable(take_until(lines, '\n')).c_str());
}

} // namespace op
