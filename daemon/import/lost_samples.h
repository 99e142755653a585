#pragma once

#include "daemon/import/survey.h"
#include "libop/model/trouble.h"

namespace op {

/// Counts each sample that perf lost once. A LOST record tells when something was lost, but counts records of
/// all kinds. Newer perf also writes final totals, which tell how many of those were samples, but not when.
class lost_sample_account {
public:
    explicit lost_sample_account(const surveyed_recording& recording)
        : lost_side_band_(recording.survey.lost_side_band_total)
    {
        // The totals in the last part of a run are those of all its parts.
        if (!recording.header().is_one_part())
            rest_of_total_ = recording.survey.lost_samples_total;
    }

    void add_lost_record(const record& lost, counters& trouble)
    {
        u64 samples = parse_lost_count(lost);
        if (rest_of_total_) {
            samples = std::min(samples, *rest_of_total_);
            *rest_of_total_ -= samples;
        }
        trouble[counter::lost_samples] += samples;
    }

    /// Adds what the totals hold beyond the LOST records.
    void finish(counters& trouble) const
    {
        if (!rest_of_total_)
            return;
        trouble[counter::lost_samples] += *rest_of_total_;
        trouble[counter::lost_records] += lost_side_band_;
    }

private:
    std::optional<u64> rest_of_total_; ///< the lost samples that have not been counted yet
    u64 lost_side_band_;
};

} // namespace op
