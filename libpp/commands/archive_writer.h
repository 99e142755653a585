#pragma once

#include "libpp/commands/archive_plan.h"

namespace op {

/// The name under which a session is archived: that of its folder, also if the path ends in a slash or a dot.
std::string session_name_of(const std::string& path);

/// Copies the planned files and the sessions below `output_dir`, which is created if need be. A collector may
/// be writing the sessions meanwhile. Warns of files that cannot be read, and throws rather than overwrite a
/// file with its own copy.
void write_archive(const std::string& output_dir, const archive_plan& plan, const strings& sessions);

} // namespace op
