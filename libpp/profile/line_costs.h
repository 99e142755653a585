#pragma once

#include "libpp/profile/profile.h"

#include <functional>

namespace op {

/// Says under which key a frame counts, such as its line, its file or its function; nothing for none.
using frame_keyer = std::function<std::optional<u64>(const site_frame&)>;

/// For each key, the samples whose stack has a frame with that key, inlined calls included. A sample counts
/// once for a key, also in a recursion. The profile must have stacks.
std::map<u64, tallies> inclusive_costs(const profile& sampled, const frame_keyer& key_of);

} // namespace op
