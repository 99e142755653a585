#pragma once

#include "libpp/commands/report_source.h"
#include "libpp/output/layout.h"
#include "libpp/sources/source_files.h"

namespace op {

struct annotate_request {
    report_request report;
    bool source = false, assembly = false;
    std::string output_dir;
    source_search search;
    strings include_files, exclude_files;
    strings objdump_parameters;
};

int run_opannotate(annotate_request request);

// For the two kinds of listing.
void write_annotated_source(const profile& p, const annotate_request& request, output& out);
void write_annotated_assembly(const profile& p, const annotate_request& request, output& out);

/// "  1234 12.3456" for each class.
std::string format_counts(const profile& p, const tallies& counts);
/// The counts, or blanks, and a colon.
std::string margin(const profile& p, const tallies* counts);
/// Text that cannot end a C comment.
std::string in_comment(const std::string& text);
/// The comment that a listing opens with.
std::string opening_comment(const profile& p, const annotate_request& request);

} // namespace op
