#pragma once

#include "daemon/system/system_view.h"

namespace op {

/// A path through which tracefs can be read; nothing if this user cannot. Where it is not mounted, root gets
/// a mount that no other process sees, and that ends with this one. Making that needs CAP_SYS_ADMIN, so a
/// collector calls this once before it is confined.
std::optional<std::string> find_tracefs(const system_view& system);

/// The cause and the cure, for when find_tracefs() gives nothing.
std::string why_no_tracefs(const system_view& system);

} // namespace op
