#pragma once

#include "libop/config/settings.h"
#include "libop/session/session_reader.h"

#include <functional>

namespace op {

/// What a call of opcontrol does, beside changing settings. Each but `none` has a flag of the same name.
enum class control_action : u8 {
    none,
    start,
    start_daemon,
    dump,
    stop,
    shutdown,
    deinit,
    reset,
    save,
    snapshot,
    init,
    check,
    list_events,
};

/// As in "--start-daemon".
std::string_view flag_of(control_action action);

/// Turns IMAGE:SYMBOL into a file and an offset. The command passes it in, since the collector has no libbfd.
using probe_resolver = std::function<probe(const std::string& text)>;

/// Packs a range of a session into a file. The command passes it in, since the daemon has no libarchive.
using session_bundler = void (*)(const std::string& path, const std::string& session, const time_range&);

/// One call of opcontrol.
struct control_command {
    control_action action = control_action::none;
    std::string action_value; ///< the name for `save`, or the file for `snapshot`
    std::optional<std::string> session_dir;
    std::vector<std::function<void(settings&)>> changes; ///< to all settings but the session folder
    bool show_status = false;
    bool verbose = false;
    probe_resolver resolve_probe;
    session_bundler write_bundle;

    bool has_action() const { return action != control_action::none; }
    bool starts() const { return action == control_action::start || action == control_action::start_daemon; }
    /// Whether its settings are to be saved. Beside other actions and --status, --session-dir only says where
    /// to look.
    bool configures() const;
};

} // namespace op
