#pragma once

#include "libop/session/session_reader.h"

namespace op {

/// Adds a session that OProfile wrote. A file that cannot be read becomes a warning.
void read_oprofile_session(const std::string& path, session_contents& into);

/// Set in the `instance` of an image from such a session. The other bits hold its modification time in
/// seconds.
constexpr u64 oprofile_instance_bit = u64{1} << 63;
/// Whether the image comes from such a session, which knows a binary only by its name and modification time.
bool is_from_oprofile(const image& described);

/// The paths of all files below a folder, relative to it. Links to folders are not followed.
strings files_below(const std::string& path);

} // namespace op
