#pragma once

#include "daemon/source/records.h"
#include "libop/model/recording_info.h"

#include <set>

namespace op {

struct recorded_event {
    perf_event_attr attr{};
    record_layout layout;
    std::string name; ///< perf's, with its modifiers

    bool has(u64 sample_fields) const { return (layout.sample_type & sample_fields) != 0; }
    /// It samples nothing, and only brings the records of tasks and mappings.
    bool is_dummy() const { return attr.type == PERF_TYPE_SOFTWARE && attr.config == PERF_COUNT_SW_DUMMY; }
    bool is_clock() const
    {
        return attr.type == PERF_TYPE_SOFTWARE &&
               (attr.config == PERF_COUNT_SW_CPU_CLOCK || attr.config == PERF_COUNT_SW_TASK_CLOCK);
    }
    bool is_off_cpu() const { return name == "offcpu-time"; }
    /// With --call-graph lbr, the branch stack holds the user's callers.
    bool has_callers_in_branches() const
    {
        return has(PERF_SAMPLE_BRANCH_STACK) &&
               (attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) != 0;
    }
};

/// What a recording says about itself. The pipe form says it in records, among the samples.
struct perf_header {
    std::vector<recorded_event> events;
    std::map<u64, u32> event_of_id;
    std::map<std::string, std::set<std::string>, std::less<>> build_ids; ///< by path
    recording_info machine;
    std::optional<i64> wall_offset; ///< from the records' clock to the wall clock
    bool has_data_files = false;    ///< its samples are in data.0 and so on, beside it
    bool is_one_part = false;       ///< of a run that --switch-output split

    /// These throw for a recording that cannot be imported, such as a hardware trace.
    void add_event(byte_reader attr, std::string_view ids);
    void add_feature(u64 number, std::string_view bytes);
    /// Takes from one of perf's own records whatever belongs in the header.
    void add_record(const record& r);

    /// The event that wrote one of the kernel's records; nothing if its id is not known.
    std::optional<u32> event_of(const record& r) const;
    /// The same, but the first event for the records that perf makes up, which have no id.
    const recorded_event& writer_of(const record& r) const { return events[event_of(r).value_or(0)]; }
    /// 0 for a record without a time.
    u64 time_of(const record& r) const;
    /// Whether its rings were overwritten, so that only their last contents were kept, newest first.
    bool has_backward_rings() const;
};

} // namespace op
