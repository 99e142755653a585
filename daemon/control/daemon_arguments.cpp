#include "daemon/control/daemon_arguments.h"

#include "daemon/control/find_collector.h"
#include "libutil++/base/error.h"
#include "libutil++/os/file.h"

#include <sys/stat.h>

namespace op {
namespace {

constexpr std::string_view setting_flag = "--setting=";
constexpr std::string_view events_flag = "--events=";

/// Any user can give a process this name and command line, so only root's are believed.
bool is_roots_daemon(pid_t pid)
{
    struct stat status {};
    if (stat(strf("/proc/{}", pid).c_str(), &status) != 0)
        return false;
    return status.st_uid == 0 && read_setting(strf("/proc/{}/comm", pid)) == "oprofiled";
}

} // namespace

strings daemon_arguments(const settings& chosen)
{
    strings arguments;
    for (const auto& [key, value] : list_settings(chosen))
        arguments.push_back(strf("{}{}={}", setting_flag, key, value));
    for (const std::string& spec : chosen.events)
        arguments.push_back(strf("{}{}", events_flag, spec));
    return arguments;
}

std::optional<settings> settings_of_daemon(pid_t pid)
{
    const std::string command_line = read_file(strf("/proc/{}/cmdline", pid)).value_or("");
    settings found;
    bool has_settings = false;
    std::string_view arguments = command_line;
    while (!arguments.empty()) {
        const std::string_view argument = take_until(arguments, '\0');
        if (argument.starts_with(events_flag)) {
            found.events.emplace_back(argument.substr(events_flag.size()));
        } else if (argument.starts_with(setting_flag)) {
            std::string_view value = argument.substr(setting_flag.size());
            const std::string_view key = take_until(value, '=');
            apply_setting(found, key, std::string(value), key);
            has_settings = true;
        }
    }
    return has_settings ? std::optional(found) : std::nullopt;
}

strings session_dirs_of_running_daemons()
{
    strings session_dirs;
    for (const std::string& name : list_folder("/proc")) {
        const auto pid = static_cast<pid_t>(parse_number(name).value_or(0));
        if (pid == 0 || !is_roots_daemon(pid))
            continue;
        const std::optional<settings> started_with = settings_of_daemon(pid);
        if (started_with && find_collector(started_with->session_dir) == pid)
            session_dirs.push_back(started_with->session_dir);
    }
    return session_dirs;
}

} // namespace op
