#pragma once

#include "libpp/profile/profile.h"
#include "libpp/sources/source_places.h"
#include "libutil++/os/output.h"

/// opannotate's two listings: source files and disassembly, with sample counts in the left margin.
namespace op {

struct listing_options {
    bool source = false;   ///< --source; together with `assembly`, the two are interleaved
    bool assembly = false; ///< --assembly
    double threshold = 0;  ///< in percent; smaller files or functions are left out
    std::string command_line;
    source_search search;

    // For a source listing only.
    bool inclusive =
        false; ///< each line also gets what it calls; the profile then needs stacks and inlined calls
    std::string output_dir; ///< if set, each source gets a file below it, and nothing goes to stdout
    strings include_files;  ///< globs
    strings exclude_files;  ///< globs

    // For an assembly listing only.
    strings objdump_parameters;
};

/// Lists each sampled source file, hottest first. The profile must have addresses and lines. Warns of samples
/// that cannot be shown, and throws if none can.
void write_annotated_source(const profile& sampled, const listing_options& options, output& out);

/// Disassembles each sampled function, hottest first. The profile must have addresses and code. Warns of
/// samples that cannot be shown, and throws if none can.
void write_annotated_assembly(const profile& sampled, const listing_options& options, output& out);

} // namespace op
