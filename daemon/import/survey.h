#pragma once

#include "daemon/import/perf_file.h"

namespace op {

/// What must be known of a whole recording before its first sample can be counted.
struct recording_survey {
    struct event_facts {
        u64 samples = 0;
        bool period_varies = false; ///< some sample states another period than the event's own
        bool has_data_addresses = false;
    };
    /// A file as the kernel saw it, at its first mapping.
    struct mapped_file {
        u64 device = 0, time = 0;
    };

    std::vector<event_facts> events;
    std::map<u32, u64> records; ///< how many there are of each type
    u64 samples_of_unknown_events = 0, guest_samples = 0;
    u64 first_time = 0, last_time = 0; ///< both 0 if the records have none

    /// perf's final totals of what did not fit in its rings, where it wrote them. They include what the LOST
    /// records say, and what was lost after the last of those.
    std::optional<u64> lost_samples_total;
    u64 lost_records_total = 0;
    u64 filtered_by_bpf = 0;

    std::map<std::string, std::map<u64, mapped_file>, std::less<>> files; ///< by path and inode
    std::set<u64> module_starts;
    u64 kernel_start = 0;

    /// With --tail-synthesize and --overwrite, perf describes the kernel and the running processes after the
    /// samples. These are the records of that tail which also hold at the start.
    strings opening_records;
    /// The places of all records of the tail, in the order of read_records().
    std::set<u64> tail_places;

    u64 samples() const;
};

/// Reads all records once. Throws if one is damaged.
recording_survey survey_recording(perf_file& file);

/// Whether a LOST_SAMPLES record is one of perf's final totals, and not the kernel's word of a hardware drop.
bool is_final_total(const record& r, const perf_header& header);

inline bool is_mapping(const record& r)
{
    return r.type == PERF_RECORD_MMAP || r.type == PERF_RECORD_MMAP2;
}

} // namespace op
