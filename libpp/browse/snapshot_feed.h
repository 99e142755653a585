#pragma once

#include "libpp/browse/browser.h"
#include "libpp/commands/opreport_request.h"
#include "libpp/commands/report_source.h"

namespace op::browse {

/// Reads what the browser shows: for --browse the whole selection, and for --top the latest intervals.
class snapshot_feed {
public:
    /// Throws if there is no session.
    snapshot_feed(const opreport_request& request, const specification& spec);

    strings source_roots() { return source_.opener().finder().named_roots(); }
    /// Looks for newer intervals, if it is live.
    void poll();
    /// Whether the browser has no snapshot, an old one, or one without the lines that it needs.
    bool is_due(const browser& viewer) const;
    /// Gives the browser a new snapshot. Unless it is live, this throws if no sample is selected.
    /// `other_warnings` may grow meanwhile, and are listed before the snapshot's.
    void update(browser& viewer, const strings& other_warnings);
    /// Those of the latest snapshot.
    const strings& warnings() const { return warnings_; }

private:
    profile read();

    report_request request_; ///< `source_` refers to it
    bool is_live_;
    i64 period_;
    report_source source_;
    std::vector<time_span> latest_;
    std::optional<std::vector<time_span>> shown_;
    strings warnings_;
};

} // namespace op::browse
