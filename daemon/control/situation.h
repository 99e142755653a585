#pragma once

#include "daemon/control/control_command.h"
#include "libop/config/daemonrc.h"

#include <sys/types.h>

namespace op {

/// What a call of opcontrol starts from.
struct situation {
    std::optional<pid_t> daemon; ///< the collector that holds the lock of the `active` session folder
    settings active;             ///< those that the daemon was started with
    settings wanted;             ///< those for the next start, with the command's changes

    const settings& in_force() const { return daemon ? active : wanted; }
};

/// Finds the daemon that the command is meant for, and the settings. Changes nothing. Throws if a new setting
/// is invalid, or if it is unclear which of several daemons is meant.
situation assess_situation(const control_command& command, const stored_settings& stored);

} // namespace op
