#pragma once

#include "libpp/sources/source_files.h"

/// What the user is told about the sources that a source_finder has been asked for.
namespace op {

/// Tells stderr which of the files that were found may be the wrong ones, and how to make sure.
/// `has_base_dirs` says whether the running command has that option, so that it can be advised.
void warn_about_doubts(const source_finder& finder, bool has_base_dirs);

/// How many sources were not found, the one with the most samples as an example, and the cure. With
/// `samples`, the sentence also says that so many samples are in them.
std::string describe_missing_sources(const source_finder& finder, const tallies& samples = {});

/// Writes that sentence to stderr, if any source was not found.
void warn_about_missing_sources(const source_finder& finder);

} // namespace op
