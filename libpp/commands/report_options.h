#pragma once

#include "libpp/profile/profile.h"
#include "libpp/select/specification.h"
#include "libutil++/os/options.h"

/// The part of the command line that opreport, opannotate, opgprof and oparchive share.
namespace op {

struct report_request {
    strings terms;           ///< the profile specification
    std::string session_dir; ///< empty for the default
    std::string root;        ///< --root
    strings image_path;
    std::string since;
    std::string until;
    profile_options options;
    double threshold = 0;               ///< in percent
    bool has_chosen_demangling = false; ///< -D was given
    bool verbose = false;
    std::string command_line; ///< for reports that repeat it
};

/// The flags that all report tools take, and those of -t, -x, -m, -i, -e and -D whose letters are in
/// `optional_letters`. They write to `request`, which must outlive the table.
option_table report_options(report_request& request, std::string_view optional_letters);

/// Safe to print. Each word is followed by a space.
std::string command_line_of(const char* program, int argc, const char** argv);

/// For tools that cannot compare: throws on a differential specification.
specification single_specification(const strings& terms);

} // namespace op
