#pragma once

#include "libpp/annotate/source_files.h"
#include "libpp/report_source.h"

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
