#pragma once

#include "libpp/sources/source_places.h"

/// Which files go into an archive, and where. Each goes to a path at which a report from the archive seeks
/// it.
namespace op {

/// The path to copy from, by the path within the archive.
using archive_plan = std::map<std::string, std::string>;

/// Adds the sampled binaries with their debug data, and warns of those that were not found. The profile must
/// have lines, so that debug files have been sought. dwz files are sought below `debug_roots`.
void plan_binaries(const profile& sampled, const strings& debug_roots, archive_plan& plan);

/// Adds the sampled source files, and warns of those that are missing or in doubt.
void plan_sources(const profile& sampled, const source_search& search, archive_plan& plan);

} // namespace op
