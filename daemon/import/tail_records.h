#pragma once

#include "daemon/import/perf_header.h"

namespace op {

/// With --tail-synthesize and --overwrite, perf describes the kernel and the running processes only after the
/// samples. This finds the records of that tail, and those of them that were already true at the start.
class tail_records {
public:
    explicit tail_records(const perf_header& header) : header_(header) {}

    /// Takes all records, in the order of the file. Returns whether this one belongs to the tail.
    bool add(std::string_view bytes, u64 time);
    /// After the last record: those of the tail that may name all of the recording's samples.
    strings true_from_the_start() const;

private:
    bool belongs_to_tail(const record& candidate, u64 time) const;
    bool is_true_from_the_start(const record& of_tail) const;

    const perf_header& header_;
    bool has_seen_samples_ = false;
    bool is_past_finished_init_ = false; ///< that record came after samples
    strings tail_;
    // What changed during the recording.
    std::set<i32> pids_that_ran_exec_;
    std::set<std::pair<i32, u64>> new_mappings_; ///< pid and start address
};

} // namespace op
