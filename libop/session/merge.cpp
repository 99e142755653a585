#include "libop/session/merge.h"

#include "libop/session/segment_reader.h"
#include "libop/session/segment_writer.h"
#include "libutil++/os/process.h"

#include <deque>

namespace op {
namespace {

constexpr i64 longest_merged_interval = 86400 * second;
constexpr u32 intervals_per_merge = 6;

bool may_join(const time_span& earlier, const time_span& later)
{
    const bool clock_stepped_back = later.start < earlier.end - second;
    return !clock_stepped_back && later.end - earlier.start <= longest_merged_interval;
}

/// A merge, and how long its intervals will be.
struct merge_candidate {
    merge_plan plan;
    i64 interval_length;
};

/// A segment's own intervals are joined first. Once it has only one, it is joined with the next segment.
std::optional<merge_candidate> merge_starting_at(std::span<const segment_entry> closed, size_t first,
                                                 u64 most_bytes)
{
    const segment_entry& one = closed[first];
    if (one.signature == never_merged)
        return std::nullopt;
    if (one.intervals > 1) {
        const u32 intervals_after = (one.intervals - 1) / intervals_per_merge + 1;
        return merge_candidate{{first, 1}, one.span.length() / intervals_after};
    }
    if (first + 1 == closed.size())
        return std::nullopt;
    const segment_entry& next = closed[first + 1];
    const bool are_alike = next.intervals == 1 && next.signature == one.signature;
    const bool fit_in_memory = one.footprint + next.footprint <= most_bytes;
    if (!are_alike || !fit_in_memory || !may_join(one.span, next.span))
        return std::nullopt;
    return merge_candidate{{first, 2}, next.span.end - one.span.start};
}

struct merged_interval {
    interval joined;
    interval_ids ids;
    u32 parts = 0;
};

/// Adds an interval to the last merged one, or starts another.
interval_destination join_interval(std::deque<merged_interval>& merged, const interval_record& record)
{
    const bool joins_last = !merged.empty() && merged.back().parts < intervals_per_merge &&
                            may_join(merged.back().joined.span, record.span);
    merged_interval& last = joins_last ? merged.back() : merged.emplace_back();
    ++last.parts;
    append_ids(last.ids, record.ids);
    last.joined.span.widen(record.span);
    sample_set& samples = last.joined.samples;
    samples.trouble += record.trouble;
    return {&samples,
            [&samples](const context& stored, u32 /*slice*/) { return samples.contexts.add(stored); }};
}

} // namespace

std::optional<merge_plan> plan_merge(std::span<const segment_entry> closed, u64 most_bytes)
{
    std::optional<merge_plan> best;
    double least_cost = 0;
    // Age is the recorded time that follows, which a jump of the clock cannot make negative.
    double age = 60.0 * second;
    for (size_t first = closed.size(); first-- > 0;) {
        if (const std::optional<merge_candidate> candidate = merge_starting_at(closed, first, most_bytes)) {
            const double cost = static_cast<double>(candidate->interval_length) / age;
            if (!best || cost <= least_cost) {
                best = candidate->plan;
                least_cost = cost;
            }
        }
        age += static_cast<double>(closed[first].span.length());
    }
    return best;
}

std::optional<segment_entry> merge_segments(const folder& session, std::span<const segment_entry> sources,
                                            u64 new_id)
{
    segment_header header;
    std::deque<merged_interval> merged;
    strings damage;
    u32 intervals_before = 0;
    for (const segment_entry& source : sources) {
        const segment_index index(session, {}, source, damage);
        header.info = index.header().info;
        header.replaces.push_back(source.id);
        intervals_before += source.intervals;
        const segment_reading reading = read_segment(index, [&](const interval_record* record) {
            return record ? join_interval(merged, *record) : interval_destination();
        });
        if (reading.has_withheld_names)
            return std::nullopt;
    }
    if (!damage.empty() || merged.size() >= intervals_before)
        return std::nullopt;

    segment_writer writer(session.make("segments"), new_id, header);
    for (merged_interval& one : merged) {
        limit_contexts(one.joined.samples, header.info.separate_cgroup);
        writer.append(one.joined, one.ids);
    }
    writer.sync();
    segment_entry entry = writer.entry();
    entry.signature = sources[0].signature; // it stays a match for neighbours that are still in format 1
    return entry;
}

} // namespace op
