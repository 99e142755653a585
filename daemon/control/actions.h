#pragma once

#include "daemon/control/control_command.h"

namespace op {

/// Carries out a call of opcontrol, other than --check and --list-events. Returns the exit status.
int run_control(const control_command& command);

/// Runs another of our commands, from the folder that this program is in, and returns its exit status. Throws
/// if it takes more than two minutes.
int run_sibling(const std::string& name, const strings& arguments);

} // namespace op
