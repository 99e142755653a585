#include "libpp/fleet/overlap_choice.h"

#include <map>

namespace op {
namespace {

/// How good a set of disjoint ranges is. An earlier member counts for more.
struct cover_score {
    u64 covered = 0; ///< of the collector's intervals
    u64 urged = 0;
    u64 single = 0; ///< ranges that are an interval of their own; more of them show time more finely

    auto operator<=>(const cover_score&) const = default;
};

/// An interval with several ranges counts only if each of them is chosen. One that is chosen in part is first
/// urged, which lets it win a tie, and is then banned.
struct preferences {
    std::set<u64> urged, banned;
};

/// Weighted interval scheduling. `cluster` is sorted by last number. Returns for each whether it is chosen.
std::vector<bool> best_cover(const std::vector<stored_range>& cluster, const preferences& wanted)
{
    const auto ending_before = [&](size_t index) -> size_t {
        const auto ends_before = [&](auto& other) { return other.range.last < cluster[index].range.first; };
        return std::partition_point(cluster.begin(), cluster.begin() + index, ends_before) - cluster.begin();
    };
    std::vector<cover_score> best(cluster.size() + 1); // among the first so many
    for (size_t index = 0; index < cluster.size(); ++index) {
        const stored_range& one = cluster[index];
        cover_score with = best[ending_before(index)];
        with.covered += one.range.last - one.range.first + 1;
        with.urged += wanted.urged.count(one.interval);
        with.single += one.ranges == 1 ? 1 : 0;
        best[index + 1] = wanted.banned.contains(one.interval) ? best[index] : std::max(with, best[index]);
    }
    std::vector<bool> is_chosen(cluster.size());
    for (size_t count = cluster.size(); count != 0;) {
        is_chosen[count - 1] = best[count] != best[count - 1];
        count = is_chosen[count - 1] ? ending_before(count - 1) : count - 1;
    }
    return is_chosen;
}

/// What one pass over the ranges has made of an interval with several.
struct split_verdict {
    u64 ranges = 0, samples = 0;
    u64 rejected = 0; ///< the others were chosen, or overlap nothing
    u64 listed = 0;
};

class choosing_pass {
public:
    explicit choosing_pass(const preferences& wanted) : wanted_(wanted) {}

    /// Ranges hold the same samples only if their times overlap too. A virtual machine that is restored with
    /// its memory uses its numbers again, for new samples.
    void add(const stored_range& next)
    {
        if (!cluster_.empty() && (next.range.run != cluster_[0].range.run || next.span.start >= cluster_end_))
            close_cluster();
        const i64 end = std::max(next.span.end, next.span.start + 1);
        cluster_end_ = cluster_.empty() ? end : std::max(cluster_end_, end);
        cluster_.push_back(next);
    }

    void close_cluster()
    {
        std::ranges::sort(cluster_, {}, [](auto& one) { return std::pair(one.range.last, one.interval); });
        const std::vector<bool> is_chosen = best_cover(cluster_, wanted_);
        interval_ids counted;
        for (size_t index = 0; index < cluster_.size(); ++index)
            if (is_chosen[index])
                append_ids(counted, {cluster_[index].range});
        for (size_t index = 0; index < cluster_.size(); ++index)
            note_verdict(cluster_[index], is_chosen[index], counted);
        cluster_.clear();
    }

    overlap_choice choice;
    std::map<u64, split_verdict> split; ///< by interval

private:
    void note_verdict(const stored_range& one, bool is_chosen, const interval_ids& counted)
    {
        if (one.ranges > 1) {
            split_verdict& verdict =
                split.try_emplace(one.interval, split_verdict{one.ranges, one.samples}).first->second;
            ++verdict.listed;
            verdict.rejected += is_chosen ? 0 : 1;
        }
        if (is_chosen)
            return;
        choice.superseded.insert(one.interval);
        if (!holds_intervals(counted, {one.range}))
            choice.uncounted_samples += one.samples;
    }

    const preferences& wanted_;
    std::vector<stored_range> cluster_; ///< of one run, and connected in time
    i64 cluster_end_ = 0;
};

} // namespace

overlap_choice choose_among_overlaps(const range_lister& list)
{
    for (preferences wanted;;) {
        choosing_pass pass(wanted);
        list([&](const stored_range& next) { pass.add(next); });
        pass.close_cluster();

        bool is_settled = true;
        for (const auto& [interval, verdict] : pass.split) {
            if (wanted.banned.contains(interval)) {
                if (verdict.listed < verdict.ranges) // nothing else holds its other ranges
                    pass.choice.uncounted_samples += verdict.samples;
            } else if (verdict.rejected != 0 && verdict.rejected < verdict.ranges) {
                (wanted.urged.contains(interval) ? wanted.banned : wanted.urged).insert(interval);
                is_settled = false;
            }
        }
        if (is_settled)
            return std::move(pass.choice);
    }
}

} // namespace op
