#pragma once

#include "libutil++/base/text.h"

namespace op {

/// Where a uprobe goes: the first instruction of a function, as the kernel wants it named.
struct probe_target {
    std::string path;
    file_offset offset;
};

/// Resolves IMAGE:SYMBOL. Throws if the name is unknown, listing near ones, or cannot be probed safely.
probe_target find_probe_target(const std::string& text);

} // namespace op
