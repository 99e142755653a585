#pragma once

#include "libpp/commands/report_options.h"

namespace op {

/// The sessions behind one specification, from which profiles are made. Binaries that it has opened serve all
/// later profiles too.
class report_source {
public:
    /// Finds the sessions, and throws if there is none. `request` must outlive this.
    report_source(const report_request& request, specification spec);

    const strings& sessions() const { return sessions_; }
    const specification& spec() const { return spec_; }
    const time_range& range() const { return range_; }
    image_opener& opener() { return opener_; }

    /// The selected intervals of all sessions. `damage` gets a line for each part that cannot be read.
    std::vector<time_span> intervals(strings* damage = nullptr) const;
    /// Slots for `read_request::timeline`.
    std::vector<time_span> timeline() const;
    /// The profile may have no samples. Its `data.warnings` also tell of missing and folded labels.
    profile read(read_request part = {});
    /// As read(), but throws, with the likely cause, if no sample is selected.
    profile read_some(read_request part = {});
    /// The profile of one of the sessions alone. It may have no samples.
    profile read_one(const std::string& session);

private:
    void tell_what_was_read(const profile& sampled) const;

    const report_request& request_;
    specification spec_;
    time_range range_;
    strings sessions_;
    image_opener opener_;
};

} // namespace op
