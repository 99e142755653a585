#pragma once

#include "libutil++/elf/debug_file.h"

namespace op {

/// Whether DEBUGINFOD_URLS names a server.
bool debuginfod_is_wanted();
/// False in a static build. This does not load libdebuginfod.
bool debuginfod_is_built_in();
/// False in a static build, or where libdebuginfod is not installed.
bool debuginfod_is_available();

/// The debug file if `debug_file`, otherwise the executable, from the servers in DEBUGINFOD_URLS or from
/// their local cache. Empty if there is none.
named_file fetch_from_debuginfod(std::string_view build_id, bool debug_file);
/// The same for a source file, by the absolute path that DWARF gives it.
named_file fetch_source_from_debuginfod(std::string_view build_id, const std::string& path);

} // namespace op
