#pragma once

#include "libpp/commands/report_source.h"
#include "libpp/sources/source_files.h"

namespace op {

struct archive_request {
    report_request report;
    std::string output_dir;
    bool list_only = false;
    bool sources = false;
    source_search search;
};

/// Packs sessions with their binaries, debug files and modules into a tree that mirrors /.
int run_oparchive(archive_request request);

} // namespace op
