#pragma once

#include "libop/session/session_reader.h"

/// Writing a bundle. It needs no libbfd, so that a board can do it.
namespace op {

enum class packed_binaries : u8 {
    none,
    /// Those that the sessions hold copies of, or that are still at their recorded paths.
    at_hand,
};

struct bundle_request {
    std::string path;
    strings sessions;
    time_range range;
    packed_binaries binaries = packed_binaries::none;
    std::map<std::string, std::string> files; ///< further ones: the path to copy from, by the path within
};

/// Throws if the range has no samples.
void write_bundle(const bundle_request& request);

} // namespace op
