#pragma once

#include "libutil++/base/bytes.h"
#include "libutil++/symbols/symbol.h"

/// What libopagent adds to the jitdump format; doc/agents.md has the layout. Nothing here does I/O.
namespace op {

/// jitdump cannot retire code, so libopagent announces a function of this name in its place.
constexpr std::string_view unloaded_code_name = "[unloaded]";

/// A jitdump's record of lines, divided.
struct lines_and_inlining {
    std::string_view lines;    ///< the record as other writers have it
    std::string_view inlining; ///< the table behind its rows; empty if it has none
};
lines_and_inlining split_off_inlining(std::string_view record);

/// Empty if the table is malformed, or past the limits.
saved_inlining parse_inlining(std::string_view table);

} // namespace op
