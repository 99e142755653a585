#include "libop/session/interval_reader.h"

#include "libop/session/manifest_file.h"
#include "libop/session/segment_reader.h"

#include <deque>
#include <set>

namespace op {
namespace {

/// The segment's files are read once for each batch.
constexpr size_t intervals_per_batch = 30;

/// The intervals of a batch, and all the names that the segment has.
struct interval_batch {
    std::deque<interval> intervals;
    sample_counts names;
};

interval_batch read_batch(const segment_index& index, const std::set<const interval_record*>& records)
{
    interval_batch batch;
    const auto choose = [&](const interval_record* record) -> interval_destination {
        if (!records.contains(record))
            return {};
        batch.intervals.push_back({record->span, {}, record->slice_borders, record->ids});
        sample_set& samples = batch.intervals.back().samples;
        samples.trouble = record->trouble;
        return {
            .counts = &samples,
            .number_context = [&samples](const context& stored, u32) { return samples.contexts.add(stored); },
            .last_slice = static_cast<u32>(record->slice_borders.size()),
            .is_as_recorded = true};
    };
    read_segment(index, choose, &batch.names);
    return batch;
}

} // namespace

void read_intervals(const folder& session, const manifest& contents, const segment_entry& segment,
                    const interval_filter& is_wanted, const interval_receiver& receive, strings& damage)
{
    const segment_index index(session, contents, segment, damage);
    if (index.place() && !index.has_all_intervals())
        index.note_damage(index.place()->path(), "some intervals have lost their records, and are left out");

    std::vector<std::set<const interval_record*>> batches;
    for (const auto& [number, record] : index.intervals()) {
        if (!is_wanted(record))
            continue;
        if (batches.empty() || batches.back().size() == intervals_per_batch)
            batches.emplace_back();
        batches.back().insert(&record);
    }
    for (const std::set<const interval_record*>& records : batches) {
        interval_batch batch = read_batch(index, records);
        for (; !batch.intervals.empty(); batch.intervals.pop_front()) {
            batch.intervals.front().samples.take_needed_names(batch.names);
            receive(index.header().info, std::move(batch.intervals.front()));
        }
    }
}

interval_ids list_interval_ids(const folder& session)
{
    strings damage;
    const manifest contents = load_manifest(session, read_manifest_bytes(session), damage);
    interval_ids ids;
    for (const segment_entry& entry : contents.segments) {
        const segment_index index(session, contents, entry, damage);
        for (const auto& [number, record] : index.intervals())
            append_ids(ids, record.ids);
    }
    return ids;
}

} // namespace op
