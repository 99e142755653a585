#include "daemon/control/daemon_arguments.h"

#include "libop/session/session_dir.h"
#include "libutil++/base/error.h"

namespace op {
namespace {

constexpr std::string_view setting_flag = "--setting=", events_flag = "--events=";

bool is_roots_daemon(pid_t pid)
{
    struct stat status {};
    const bool is_roots = stat(strf("/proc/{}", pid).c_str(), &status) == 0 && status.st_uid == 0;
    return is_roots && read_setting(strf("/proc/{}/comm", pid)) == "oprofiled";
}

} // namespace

strings daemon_arguments(const settings& s)
{
    strings arguments;
    for (const auto& [key, value] : list_settings(s))
        arguments.push_back(strf("{}{}={}", setting_flag, key, value));
    for (const std::string& spec : s.events)
        arguments.push_back(strf("{}{}", events_flag, spec));
    return arguments;
}

std::optional<settings> settings_of_daemon(pid_t pid)
{
    const std::string command_line = read_file(strf("/proc/{}/cmdline", pid)).value_or("");
    settings found;
    bool has_settings = false;
    for (std::string_view rest = command_line; !rest.empty();) {
        std::string_view word = take_until(rest, '\0');
        if (word.starts_with(events_flag)) {
            found.events.emplace_back(word.substr(events_flag.size()));
        } else if (word.starts_with(setting_flag)) {
            word.remove_prefix(setting_flag.size());
            const std::string_view key = take_until(word, '=');
            apply_setting(found, key, std::string(word), key);
            has_settings = true;
        }
    }
    return has_settings ? std::optional(found) : std::nullopt;
}

strings session_dirs_of_running_daemons()
{
    strings places;
    for (const std::string& name : list_folder("/proc")) {
        const auto pid = static_cast<pid_t>(parse_number(name).value_or(0));
        if (pid == 0 || !is_roots_daemon(pid))
            continue;
        const std::optional<settings> started_with = settings_of_daemon(pid);
        if (started_with && lock_holder(started_with->session_dir) == pid)
            places.push_back(started_with->session_dir);
    }
    return places;
}

} // namespace op
