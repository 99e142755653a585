#pragma once

#include "libpp/sources/source_places.h"

namespace op {

/// Where each file comes from, by its path in the archive.
using archive_plan = std::map<std::string, std::string>;

/// With their debug data. `folders` may hold dwz files. Warns of what must be left out.
void plan_binaries(const profile& p, const strings& folders, archive_plan& plan);
void plan_sources(const profile& p, const source_search& search, archive_plan& plan);

} // namespace op
