#pragma once

#include "libpp/commands/archive_plan.h"

namespace op {

/// Copies the planned files and the sessions below `output_dir`, which is created if need be. A collector may
/// be writing the sessions meanwhile. Warns of files that cannot be read, and throws rather than overwrite a
/// file with its own copy.
void write_archive(const std::string& output_dir, const archive_plan& plan, const strings& sessions);

} // namespace op
