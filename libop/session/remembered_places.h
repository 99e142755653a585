#pragma once

#include "libutil++/os/folder.h"

namespace op {

inline constexpr const char* places_file_name = "places";

/// Where this machine has the binaries of the board that a session was recorded on. The paths are absolute.
struct remembered_places {
    std::string root; ///< the sysroot; may be empty
    strings image_path;
};

/// Empty if the session has none.
remembered_places read_remembered_places(const std::string& session);
void store_remembered_places(const folder& session, const remembered_places& places);

} // namespace op
