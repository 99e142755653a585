#pragma once

#include "libop/config/settings.h"

#include <functional>

namespace op {

/// Turns IMAGE:SYMBOL into a file and an offset. Front ends pass it in, since the daemon has no libbfd.
using probe_resolver = std::function<probe(const std::string& text)>;

/// One call of opcontrol.
struct control_command {
    std::string action; ///< the flag without its dashes; empty if there are only settings
    std::string save_name;
    std::optional<std::string> session_dir;
    std::vector<std::function<void(settings&)>> changes; ///< to everything else
    bool show_status = false;
    bool verbose = false;
    probe_resolver resolve_probe;

    bool starts() const { return action == "start" || action == "start-daemon"; }
    /// Whether its settings are to be saved. Beside other actions, --session-dir only says where to look.
    bool configures() const
    {
        const bool has_settings = !changes.empty() || (session_dir && !show_status);
        return starts() || (action.empty() && has_settings);
    }
};

int run_control(const control_command& command);

/// Runs another of our commands, from the folder that this one is in.
int run_sibling(const std::string& name, const strings& arguments);

} // namespace op
