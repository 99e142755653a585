#pragma once

#include "libpp/commands/report_source.h"
#include "libpp/sources/source_places.h"

namespace op {

/// oparchive's command line.
struct archive_request {
    report_request report;
    std::string output;     ///< a folder, or a bundle
    bool binaries = true;   ///< false with --no-binaries
    bool list_only = false; ///< --list-files
    bool sources = false;   ///< --sources
    source_search search;
};

/// Packs sessions with their binaries, debug files and modules into a tree that mirrors the root folder, or
/// into a bundle of that tree. Returns the exit status.
int run_oparchive(archive_request request);

} // namespace op
