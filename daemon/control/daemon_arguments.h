#pragma once

#include "libop/config/settings.h"

#include <sys/types.h>

/// opcontrol passes its settings to oprofiled on the command line. Where they cannot be saved, as on a
/// read-only root, that command line is the only record of them.
namespace op {

/// The flags of oprofiled that give it these settings. Probes need further flags, once they are resolved.
strings daemon_arguments(const settings& chosen);

/// The settings of a running daemon; nothing unless opcontrol started it.
std::optional<settings> settings_of_daemon(pid_t pid);

/// The session folders of the daemons that opcontrol started as root, and that still run.
strings session_dirs_of_running_daemons();

} // namespace op
