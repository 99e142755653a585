#pragma once

#include "libop/config/settings.h"

namespace op {

/// For opcontrol --status: prints the state of the daemon in that session folder, and the settings. Scripts
/// written for OProfile read these lines.
void print_status(const settings& in_force);

} // namespace op
