#pragma once

#include "daemon/system/system_view.h"

namespace op {

/// For opcontrol --check: prints what this system allows, and the cure for each lack. Returns the exit
/// status, which is 1 if nothing at all can be sampled.
int check_system(const system_view& system);

} // namespace op
