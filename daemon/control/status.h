#pragma once

#include "libop/config/settings.h"

#include <sys/types.h>

namespace op {

/// For opcontrol --status: prints the state of the daemon in that session folder, and the settings. Scripts
/// written for OProfile read these lines.
void print_status(settings in_force);

/// A daemon that an init script or a unit has started has other settings than opcontrol has stored.
settings settings_told_by(pid_t daemon, const settings& stored);

} // namespace op
