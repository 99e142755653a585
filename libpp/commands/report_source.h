#pragma once

#include "libpp/profile/profile.h"
#include "libpp/select/specification.h"
#include "libutil++/os/options.h"

namespace op {

/// What all report tools are told.
struct report_request {
    strings terms; ///< the profile specification
    std::string session_dir, root, since, until;
    strings image_path;
    profile_options options;
    double threshold = 0;
    bool verbose = false;
    std::string command_line;
};

/// The flags that all report tools take, and those of `shared` ("txmieD") that this one takes.
option_table report_options(report_request& request, std::string_view shared);
std::string command_line_of(const char* program, int argc, const char** argv);

/// The sessions behind one specification, from which profiles are made.
class report_source {
public:
    report_source(const report_request& request, specification spec);

    const strings& sessions() const { return sessions_; }
    const specification& spec() const { return spec_; }
    const time_range& range() const { return range_; }
    image_opener& opener() { return opener_; }
    /// The selected intervals of all sessions.
    std::vector<time_span> intervals(strings* damage = nullptr) const;
    /// May be empty.
    profile read(read_request request = {});
    /// Throws, with the likely cause, if nothing is selected.
    profile read_some(read_request request = {});

private:
    const report_request& request_;
    specification spec_;
    time_range range_;
    strings sessions_;
    image_opener opener_;
};

/// For tools that cannot compare: throws on a differential specification.
specification single_specification(const strings& terms);

} // namespace op
