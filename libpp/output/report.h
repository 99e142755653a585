#pragma once

#include "libpp/output/difference.h"
#include "libpp/output/layout.h"
#include "libpp/output/warning_log.h"
#include "libpp/sources/source_files.h"
#include "libutil++/os/output.h"

namespace op {

/// What the user asked for, beyond the layout. The XML report repeats it, and the HTML report seeks sources.
struct report_origin {
    std::string command_line;
    strings terms; ///< the profile specification
    strings image_path;
    profile_options options;
    source_search search;
    bool only_significant = false;         ///< --significant
    const warning_log* warnings = nullptr; ///< if the format needs them
};

/// --interval and --follow write a series of reports to one output.
enum class series_position : u8 { alone, first, later };

/// All that a writer gets. The profile has samples, and holds what the format's row in formats.cpp asks for.
struct report {
    const profile& sampled;
    const layout& how;
    const report_origin& origin;
    const comparison* compared = nullptr; ///< set for a differential profile; `sampled` is then the new side
    series_position position = series_position::alone;
    std::vector<time_span> timeline; ///< the slots that the profile was read with, if the format needs them
};

/// Writes a report in one format. Throws if the format cannot hold this profile.
using report_writer = void(const report& wanted, output& out);

} // namespace op
