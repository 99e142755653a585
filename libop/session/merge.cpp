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
    return later.start >= earlier.end - second && later.end - earlier.start <= longest_merged_interval;
}

} // namespace

std::optional<merge_plan> plan_merge(std::span<const segment_entry> closed, u64 most_bytes)
{
    std::optional<merge_plan> best;
    double least_cost = 0;
    // Age is the recorded time that follows, which a jump of the clock cannot make negative.
    double age = 60.0 * second;
    for (size_t i = closed.size(); i-- > 0;) {
        const segment_entry& one = closed[i];
        const auto consider = [&](size_t count, i64 new_length) {
            if (const double cost = static_cast<double>(new_length) / age; !best || cost <= least_cost) {
                best = {i, count};
                least_cost = cost;
            }
        };
        if (one.signature != 0 && one.intervals > 1) {
            consider(1,
                     one.span.length() / ((one.intervals + intervals_per_merge - 1) / intervals_per_merge));
        } else if (one.signature != 0 && i + 1 < closed.size()) {
            const segment_entry& next = closed[i + 1];
            if (next.intervals == 1 && next.signature == one.signature &&
                one.footprint + next.footprint <= most_bytes && may_join(one.span, next.span))
                consider(2, next.span.end - one.span.start);
        }
        age += static_cast<double>(one.span.length());
    }
    return best;
}

std::optional<segment_entry> merge_segments(const folder& session, std::span<const segment_entry> sources,
                                            u64 new_id)
{
    segment_header header;
    std::deque<interval> merged;
    strings damage;
    u32 joined = 0, before = 0;
    for (const segment_entry& source : sources) {
        segment_reader reader(session, source, {}, damage);
        header.info = reader.header().info;
        header.replaces.push_back(source.id);
        before += source.intervals;
        reader.read([&](const interval_record* record) -> segment_reader::destination {
            if (!record)
                return {};
            if (merged.empty() || joined == intervals_per_merge ||
                !may_join(merged.back().span, record->span)) {
                merged.emplace_back();
                joined = 0;
            }
            ++joined;
            merged.back().span.widen(record->span);
            return {&merged.back().samples};
        });
    }
    if (!damage.empty() || merged.size() >= before)
        return std::nullopt;
    segment_writer writer(session.make("segments"), new_id, header);
    for (const interval& one : merged)
        writer.append(one);
    writer.sync();
    return writer.entry();
}

} // namespace op
