#include "libop/session/session_reader.h"

#include "libop/session/manifest_file.h"
#include "libop/session/segment_reader.h"
#include "libutil++/os/process.h"
#include "libutil++/os/progress.h"

namespace op {
namespace {

/// Calls `read` until it finds no damage, or the damage is not the work of a writer.
strings read_steadily(const std::string& path,
                      const std::function<void(const folder&, const manifest&, strings&)>& read)
{
    constexpr int most_tries = 50;
    for (int tries = 1;; ++tries) {
        strings damage;
        const folder session = folder::open(path);
        const std::string bytes = read_manifest_bytes(session);
        read(session, load_manifest(session, bytes, damage), damage);
        if (damage.empty() || tries == most_tries)
            return damage;
        sleep_for(2 * millisecond);
        if (!is_folder(path))
            fail("{} was reset or saved during the report; run it again", path);
        if (read_manifest_bytes(folder::open(path)) == bytes)
            return damage;
    }
}

u32 slot_in(const std::vector<time_span>& timeline, const time_span& span)
{
    const auto after = std::partition_point(timeline.begin(), timeline.end(),
                                            [&](auto& slot) { return slot.start <= span.start; });
    return after == timeline.begin() ? 0 : static_cast<u32>(after - timeline.begin() - 1);
}

/// The length of the time that at least one of the spans covers.
i64 length_of_union(std::vector<time_span> spans)
{
    std::sort(spans.begin(), spans.end(), [](auto& a, auto& b) { return a.start < b.start; });
    i64 length = 0, reached = INT64_MIN;
    for (const time_span& span : spans) {
        if (span.end > reached)
            length += span.end - std::max(span.start, reached);
        reached = std::max(reached, span.end);
    }
    return length;
}

} // namespace

i64 session_contents::sampled_time() const
{
    std::vector<time_span> all;
    u64 repeated = 0; // one session's intervals overlap only where its clock was set back
    for (const std::vector<time_span>& session : intervals) {
        for (const time_span& span : session)
            repeated += static_cast<u64>(span.length());
        repeated -= static_cast<u64>(length_of_union(session));
        all.insert(all.end(), session.begin(), session.end());
    }
    return static_cast<i64>(static_cast<u64>(length_of_union(std::move(all))) + repeated);
}

void read_session(const std::string& path, const read_request& request, session_contents& into)
{
    time_span hull;
    std::set<std::pair<i64, i64>> only;
    for (const time_span& span : request.only) {
        hull.widen(span);
        only.emplace(span.start, span.end);
    }
    const time_range range = only.empty() ? request.range : time_range{hull.start - 1, hull.end + 1};
    sample_set samples;
    std::vector<time_span> spans;
    u64 dropped = 0;
    const strings damage = read_steadily(path, [&](const folder& session, const manifest& contents,
                                                   strings& found) {
        samples = {};
        spans.clear();
        dropped = range.since < contents.dropped_until ? contents.dropped_samples : 0;
        progress reading("reading the session");
        for (const segment_entry& entry : contents.segments) {
            reading.show(static_cast<u64>(&entry - contents.segments.data()), contents.segments.size());
            if (!range.overlaps(entry.span))
                continue;
            segment_reader reader(session, entry, contents.info, found);
            const size_t spans_before = spans.size();
            reader.read([&](const interval_record* record) -> segment_reader::destination {
                const time_span span = record ? record->span : entry.span;
                const bool wanted = !record        ? range.is_everything()
                                    : only.empty() ? range.overlaps(span)
                                                   : only.contains({span.start, span.end});
                if (!wanted)
                    return {};
                if (!record) // the whole segment stands in for its damaged intervals
                    spans.resize(spans_before);
                spans.push_back(span);
                return {&samples, into.recordings.add(reader.header().info), slot_in(request.timeline, span)};
            });
        }
    });
    into.warnings.insert(into.warnings.end(), damage.begin(), damage.end());
    if (dropped != 0)
        into.warnings.push_back(
            strf("{}: the oldest {} samples were dropped to stay within --max-size", path, dropped));
    for (const time_span& span : spans)
        into.covered.widen(span);
    into.intervals.push_back(std::move(spans));
    if (into.samples.events.size() == 0 && into.samples.images.empty())
        into.samples = std::move(samples);
    else
        into.samples.add(samples);
}

std::vector<time_span> list_intervals(const std::string& path, const time_range& range, strings* damage)
{
    std::vector<time_span> spans;
    const strings all_damage =
        read_steadily(path, [&](const folder& session, const manifest& contents, strings& found) {
            spans.clear();
            for (const segment_entry& entry : contents.segments) {
                if (!range.overlaps(entry.span))
                    continue;
                const segment_reader reader(session, entry, contents.info, found);
                for (const auto& [number, record] : reader.intervals())
                    if (range.overlaps(record.span))
                        spans.push_back(record.span);
            }
        });
    if (damage)
        damage->insert(damage->end(), all_damage.begin(), all_damage.end());
    return spans;
}

} // namespace op
