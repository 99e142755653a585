#pragma once

#include "daemon/import/perf_file.h"

namespace op {

/// What must be known of a whole recording before its first sample can be counted. Times are on the records'
/// clock.
struct recording_survey {
    struct event_facts {
        u64 samples = 0;
        bool period_varies = false; ///< some sample states another period than the event's own
        bool has_data_addresses = false;
    };
    /// The first mapping of an inode.
    struct first_mapping {
        u64 device = 0;
        u64 time = 0;
    };

    std::vector<event_facts> events;    ///< one for each event of the header
    std::map<u32, u64> records_by_type; ///< how many there are of each
    u64 samples_of_unknown_events = 0;
    u64 guest_samples = 0; ///< in a virtual machine or a hypervisor
    u64 first_time = 0;    ///< 0 if the records have no times
    u64 last_time = 0;

    /// perf's final totals of what did not fit in its rings, if it wrote them. They include what the LOST
    /// records say, and what was lost after the last of those.
    std::optional<u64> lost_samples_total;
    u64 lost_side_band_total = 0;
    /// What the LOST records of the first round say: records that were lost before perf first drained its
    /// rings.
    u64 lost_at_start = 0;
    u64 filtered_by_bpf = 0;

    /// The executable files that processes mapped, by path and inode.
    std::map<std::string, std::map<u64, first_mapping>, std::less<>> mapped_files;
    std::set<u64> module_starts;
    u64 kernel_start = 0; ///< 0 if perf could not see it

    /// Records to replay before all others, since they describe the processes and the kernel at the start.
    /// They come from the tail, or from the earlier parts of the same run.
    strings opening_records;
    /// With --tail-synthesize and --overwrite, perf describes the kernel and the running processes after the
    /// samples. These are the positions of the records of that tail, counted in the order of read_records().
    std::set<u64> tail_positions;

    u64 samples() const;
    void add_mapped_file(const mapping_record& mapping, u64 time);
};

/// A recording, and what one reading of all its records has shown.
struct surveyed_recording {
    /// `path` is as for open_perf_input(). Throws, with the cause, if the recording is damaged.
    explicit surveyed_recording(const std::string& path);

    const std::string& path() const { return file.input().path; }
    const perf_header& header() const { return file.header(); }

    perf_file file;
    recording_survey survey;
};

/// Whether this is a LOST_SAMPLES record with one of perf's final totals. The kernel writes records of the
/// same type for samples that the PMU dropped.
bool is_final_total(const record& candidate, const perf_header& header);

} // namespace op
