#pragma once

#include "libutil++/base/text.h"

namespace op {

/// What a build may leave out. A file in daemon/absent/ then stands in for the part's own sources.
enum class optional_part : u8 { ebpf, seccomp, tracepoints, libpfm };

bool is_built_in(optional_part part);

/// The cause and the cure, for a message about something that needs a part which was left out.
std::string why_left_out(optional_part part);

} // namespace op
