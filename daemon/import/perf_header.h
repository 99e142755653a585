#pragma once

#include "daemon/import/perf_format.h"
#include "libop/model/recording_info.h"

#include <set>

namespace op {

/// One of the events that perf record opened.
struct recorded_event {
    perf_event_attr attr{};
    record_layout layout;
    std::string name; ///< as perf prints it, with its modifiers

    /// Whether its samples have any of these PERF_SAMPLE_* fields.
    bool has(u64 sample_fields) const { return (layout.sample_type & sample_fields) != 0; }
    /// The dummy event takes no samples. It only brings side-band records: those of tasks and mappings.
    bool is_dummy() const { return attr.type == PERF_TYPE_SOFTWARE && attr.config == PERF_COUNT_SW_DUMMY; }
    bool is_clock() const
    {
        return attr.type == PERF_TYPE_SOFTWARE &&
               (attr.config == PERF_COUNT_SW_CPU_CLOCK || attr.config == PERF_COUNT_SW_TASK_CLOCK);
    }
    /// The event that perf record --off-cpu adds. perf itself knows it only by this name.
    bool is_off_cpu() const { return name == "offcpu-time"; }
    /// With leader sampling (-e '{a,b}:S'), a member of a group takes no samples itself: its counter is read
    /// at each sample of the group's leader.
    bool is_read_by_leader() const { return attr.sample_period == 0 && !is_dummy(); }
    /// With --call-graph lbr, the branch stack holds the user's callers.
    bool has_callers_in_branches() const
    {
        return has(PERF_SAMPLE_BRANCH_STACK) &&
               (attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) != 0;
    }
};

/// What a recording says about itself. The file form keeps that in its header, and the pipe form in records
/// among the samples.
struct perf_header {
    std::vector<recorded_event> events;
    /// Indexes into `events`. The kernel gives an event an id for each CPU or thread that it is opened on.
    std::map<u64, u32> event_of_id;
    std::map<std::string, std::set<std::string>, std::less<>> build_ids; ///< by path
    recording_info machine;
    strings command_line;           ///< of perf record
    std::optional<i64> wall_offset; ///< from the records' clock to the wall clock; perf record -k stores it
    bool has_data_files = false;    ///< its samples are in data.0 and so on, beside it

    /// These three throw for a recording that cannot be imported, such as a hardware trace.
    void add_event(byte_reader attr, std::string_view ids);
    void add_feature(perf_format::feature_id feature, std::string_view bytes);
    /// For the pipe form: takes from a record whatever belongs in the header.
    void add_record(const record& piped);

    /// The index of the event that wrote one of the kernel's records; nothing if its id is not known.
    std::optional<u32> event_of(const record& written) const;
    /// That event itself, or the first event for the records that perf synthesizes, which have no id.
    const recorded_event& writer_of(const record& written) const
    {
        return events[event_of(written).value_or(0)];
    }
    /// 0 for a record without a time.
    u64 time_of(const record& written) const;

    /// Whether it is one of the files into which --switch-output split a run of perf record.
    bool is_one_part() const;
    /// Whether its perf rings were overwritten (--overwrite), so that only their last contents were kept.
    bool has_backward_rings() const;
};

} // namespace op
