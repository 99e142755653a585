#pragma once

#include "libpp/commands/report_options.h"
#include "libpp/fleet/fleet_source.h"

namespace op {

/// Where binaries are sought. Checks the folders that the user named.
search_places places_for(const report_request& request, const specification& spec, const strings& sessions);

/// A part of a source that repeats the others: a session, or a group of a fleet's devices.
struct source_part {
    std::string name; ///< a session's path
    std::optional<u64> device_group;
};

/// The sessions or the fleet behind one specification, from which profiles are made. Binaries that it has
/// opened serve all later profiles too.
class report_source {
public:
    /// Finds the sessions, and throws if there is none. `request` must outlive this.
    report_source(const report_request& request, specification spec);

    /// None for a fleet.
    const strings& sessions() const { return sessions_; }
    bool is_fleet() const { return fleet_ != nullptr; }
    /// The fleet's URL, or the sessions' paths.
    std::string name() const { return fleet_ ? fleet_->url() : join(sessions_, ", "); }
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
    std::vector<source_part> parts() const;
    /// The profile may have no samples.
    profile read_one(const source_part& part);

private:
    session_contents contents_of(const strings& sessions, read_request part) const;
    void tell_what_was_read(const profile& sampled) const;

    const report_request& request_;
    specification spec_;
    time_range range_;
    strings sessions_;
    image_opener opener_;
    std::unique_ptr<fleet_source> fleet_;
};

} // namespace op
