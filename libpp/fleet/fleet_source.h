#pragma once

#include "libpp/fleet/row_choice.h"
#include "libpp/profile/profile_options.h"

namespace op {

/// The samples behind a fleet: term, as they were when this was made.
class fleet_source {
public:
    /// Connects. `spec` must outlive this.
    fleet_source(const specification& spec, const time_range& range);

    const std::string& url() const { return server_.url(); }
    /// The distinct spans of the intervals, sorted by their midpoints.
    std::vector<time_span> intervals();
    /// Slots for `read_request::timeline`.
    std::vector<time_span> timeline();
    /// Those of `row_choice::device_groups` that have intervals.
    std::vector<u64> device_groups();

    /// Loads only what a profile with these options needs. The range of `part` is ignored.
    session_contents read(const read_request& part, const profile_options& options,
                          std::optional<u64> device_group = {});
    /// After a read() that gave no samples.
    std::string why_empty() const;

private:
    void load_times(const chosen_rows& rows, session_contents& into);
    void load_trouble(const chosen_rows& rows, session_contents& into);

    const specification& spec_;
    time_range range_;
    clickhouse server_;
    row_choice choice_;
    label_values task_labels_{0}; ///< of the last read
};

} // namespace op
