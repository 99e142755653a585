#pragma once

#include "daemon/system/system_view.h"

#include <optional>

/// The build-ids of the code that the kernel has loaded, from the ELF notes that sysfs shows.
namespace op {

/// Empty if the kernel has none.
std::string kernel_build_id(const system_view& system);

/// Empty if the module's note holds none. Nothing if sysfs shows no such note: the module was built without
/// one, is not loaded, or is just being loaded or unloaded.
std::optional<std::string> module_build_id(const system_view& system, std::string_view module_name);

} // namespace op
