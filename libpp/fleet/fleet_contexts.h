#pragma once

#include "libpp/fleet/label_plan.h"
#include "libpp/fleet/row_choice.h"

namespace op {

/// Tells the engine which samples to add up. In SQL, an *origin* is one number for a stored context, a kind
/// of device and a slot of the timeline. Many origins may have one of the report's contexts.
struct fleet_contexts {
    /// The origins of the entries of a Nested column, such as "flat", as an array.
    std::string origins_sql(std::string_view column) const;

    std::string device_kind_sql; ///< empty if the kind makes no difference; an origin is then a context's id
    /// A mark is the number of the report's context, plus 1. Origins that are not needed are left out.
    query_table table{"origins", "origin UInt64, context_mark UInt32"};
    u64 samples = 0;                                              ///< that they hold
    label_values task_labels{label_plan::most_task_label_values}; ///< of all, needed or not
};

/// Adds the recordings, events and contexts of the rows to `into`.
fleet_contexts load_fleet_contexts(clickhouse& server, const chosen_rows& rows, label_plan plan,
                                   const std::vector<time_span>& timeline, session_contents& into);

} // namespace op
