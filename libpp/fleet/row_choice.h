#pragma once

#include "libop/fleet/clickhouse.h"
#include "libop/session/session_reader.h"
#include "libpp/fleet/label_values.h"
#include "libpp/fleet/overlap_choice.h"
#include "libpp/select/specification.h"

namespace op {

/// A part of the chosen intervals.
struct row_subset {
    std::vector<time_span> only; ///< as in `read_request`
    std::optional<u64> device_group;
};

/// Some rows of the table `intervals`, for queries.
struct chosen_rows {
    std::string condition; ///< PREWHERE and WHERE; more conditions may follow it
    std::vector<query_table> tables;

    /// `tables`, and one more.
    query_tables tables_and(const query_table* other = nullptr) const;
};

/// Which rows of the table `intervals` a report counts: those in its range of time whose device passes its
/// label: terms, each stretch of time once. Rows that arrive later do not count.
class row_choice {
public:
    /// Devices are dealt into so many groups, whose differences show how much costs spread.
    static constexpr u64 device_groups = 5;
    static constexpr size_t most_device_label_values = 16;

    /// `server` must outlive this. Throws if it has no tables of ours.
    row_choice(clickhouse& server, const time_range& range, const specification& spec);

    chosen_rows rows(const row_subset& part = {}) const;
    /// An upload that was under way at the start may have arrived since. Returns whether that changes the
    /// choice.
    bool look_for_new_overlaps();
    u64 uncounted_samples() const { return overlaps_.uncounted_samples; }

    /// Of the devices in the range of time, and of those that are selected.
    const label_values& all_device_labels() const { return all_labels_; }
    const label_values& selected_device_labels() const { return selected_labels_; }

private:
    void select_recordings(const specification& spec);
    overlap_choice find_overlaps() const;

    clickhouse& server_;
    std::string in_range_; ///< a condition
    query_table recordings_{"selected_recordings", "recording UInt64"};
    overlap_choice overlaps_;
    label_values all_labels_{most_device_label_values}, selected_labels_{most_device_label_values};
};

/// A row's group, in SQL.
std::string device_group_sql();
/// From the two arrays of a column `labels`.
label_set label_set_of(const strings& keys, const strings& values);

} // namespace op
