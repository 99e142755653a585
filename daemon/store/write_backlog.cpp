#include "daemon/store/write_backlog.h"

#include "libop/model/rare_samples.h"
#include "libop/session/segment_encoder.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

constexpr size_t most_joined_entries = 90'000;
constexpr size_t most_joined_intervals = 4;
/// The file system's own writes come on top, and all are to stay below a megabyte.
constexpr u64 most_bytes_per_write = 512 << 10;

/// A JIT's machine code takes far more room than its names and lines.
void drop_machine_code(sample_set& samples)
{
    for (image_samples& sampled : samples.images)
        for (auto& [start, saved] : sampled.symbols)
            saved.code = std::string();
}

u64 stored_size_of(const recording_info& info, const interval& one)
{
    segment_encoder encoder(0, {info}, segment_layout::packed);
    encoder.append(one, one.ids);
    return encoder.entry().footprint;
}

void shrink_to(u64 most_bytes, const recording_info& info, interval& one)
{
    for (size_t entries = one.samples.rough_size(); entries != 0 && stored_size_of(info, one) > most_bytes;) {
        entries = entries * 2 / 3;
        fold_rare_samples(one.samples, entries);
    }
}

} // namespace

void join_sparingly(interval& earlier, const interval& later, bool separates_cgroups)
{
    earlier.samples.add(later.samples);
    earlier.span.widen(later.span);
    earlier.slice_borders.clear();
    append_ids(earlier.ids, later.ids);
    limit_contexts(earlier.samples, separates_cgroups);
    if (earlier.samples.rough_size() <= most_joined_entries)
        return;
    earlier.samples.compact();
    if (earlier.samples.rough_size() > most_joined_entries)
        fold_rare_samples(earlier.samples, most_joined_entries * 3 / 4);
}

void write_backlog::add(interval next)
{
    held_time_ += next.span.length();
    drop_machine_code(next.samples);
    const bool follows_on = !joined_.empty() && std::abs(next.span.start - joined_.back().span.end) < second;
    if (!follows_on && joined_.size() < most_joined_intervals)
        joined_.emplace_back();
    join_sparingly(joined_.back(), next, info_.separate_cgroup);
}

std::vector<interval> write_backlog::take()
{
    for (interval& one : joined_)
        shrink_to(most_bytes_per_write / joined_.size(), info_, one);
    held_time_ = 0;
    return std::exchange(joined_, {});
}

} // namespace op
