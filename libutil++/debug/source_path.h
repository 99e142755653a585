#pragma once

#include "libutil++/debug/debug_data.h"

namespace op {

/// A name from a line program, joined to the folder in which the compiler ran.
std::string join_source_path(std::string_view build_folder, std::string_view name);

/// Removes "." and ".." without looking at the file system. That is wrong where ".." follows a symbolic link.
std::string without_dots(const std::string& path);

/// The same, but each ".." that follows a symbolic link on this machine is resolved.
std::string shown_source_path(const std::string& path);

} // namespace op
