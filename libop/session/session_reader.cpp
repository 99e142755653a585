#include "libop/session/session_reader.h"

#include "libop/session/manifest_file.h"
#include "libop/session/segment_reader.h"
#include "libutil++/os/process.h"
#include "libutil++/os/progress.h"

namespace op {
namespace {

/// Readers take no lock, so a merge or a reset can look like damage. This calls `read` again while it finds
/// damage and the manifest keeps changing. Returns the damage that is real.
strings read_steadily(const std::string& path,
                      const std::function<void(const folder&, const manifest&, strings&)>& read)
{
    constexpr int most_tries = 50;
    for (int tries = 1;; ++tries) {
        strings damage;
        const folder session = open_session(path);
        const std::string bytes = read_manifest_bytes(session);
        read(session, load_manifest(session, bytes, damage), damage);
        if (damage.empty() || tries == most_tries)
            return damage;
        sleep_for(2 * millisecond);
        if (read_manifest_bytes(open_session(path)) == bytes)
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

/// One attempt to read a session's selected intervals.
class session_loader {
public:
    loaded_samples samples;
    std::vector<time_span> spans;
    interval_ids ids;
    u64 dropped_samples = 0; ///< that the selected range may have held

    session_loader(const read_request& request, interner<recording_info>& recordings)
        : request_(request), recordings_(recordings), range_(request.range)
    {
        time_span hull;
        for (const time_span& span : request.only) {
            hull.widen(span);
            only_.emplace(span.start, span.end);
        }
        if (!only_.empty())
            range_ = {hull.start - 1, hull.end + 1};
    }

    void load(const folder& session, const manifest& contents, strings& damage)
    {
        if (range_.since < contents.dropped_until)
            dropped_samples = contents.dropped_samples;
        progress reading("reading the session");
        strings unselected_damage; // which costs no samples
        for (size_t number = 0; number < contents.segments.size(); ++number) {
            reading.show(number, contents.segments.size());
            if (range_.overlaps(contents.segments[number].span))
                load_segment(segment_index(session, contents, contents.segments[number], damage));
            else if (!spans.empty() && has_jit_code())
                read_jit_names(segment_index(session, contents, contents.segments[number], unselected_damage),
                               samples);
        }
    }

private:
    bool has_jit_code() const
    {
        const auto is_jit = [](const image_samples& one) { return one.image.kind == image_kind::anonymous; };
        return std::any_of(samples.images.begin(), samples.images.end(), is_jit);
    }

    bool is_selected(const time_span& span) const
    {
        return only_.empty() ? range_.overlaps(span) : only_.contains({span.start, span.end});
    }

    void load_segment(const segment_index& index)
    {
        const size_t spans_before = spans.size();
        const bool time_counts = !request_.counts_time_of || request_.counts_time_of(index.header().info);
        recording_info info = index.header().info;
        if (!time_counts)
            info.notes.clear();
        read_segment(index, [&](const interval_record* record) -> interval_destination {
            if (record && is_selected(record->span)) {
                if (time_counts)
                    samples.trouble += record->trouble;
                append_ids(ids, record->ids);
                return destination_for(*record, info);
            }
            // Intervals whose records are lost have no time, so the whole segment's span stands in for them.
            if (!record && range_.is_everything()) {
                spans.resize(spans_before);
                return destination_for({.span = index.entry().span}, info);
            }
            return {};
        });
        if (!time_counts)
            spans.resize(spans_before);
    }

    interval_destination destination_for(const interval_record& record, const recording_info& info)
    {
        spans.push_back(record.span);
        std::vector<u32> event_numbers;
        for (const event& sampled : info.events)
            event_numbers.push_back(samples.events.add(sampled));
        const u32 recording = recordings_.add(info);
        std::vector<u32> slots; // by slice
        for (const time_span& slice : request_.timeline.empty() ? std::vector{record.span} : record.slices())
            slots.push_back(slot_in(request_.timeline, slice));
        const auto number_context = [this, &info, event_numbers, recording, slots](const context& stored,
                                                                                   u32 slice) {
            return samples.contexts.add(
                {event_numbers[stored.event], complete_labels(stored.labels, info), recording, slots[slice]});
        };
        return {.counts = &samples,
                .number_context = number_context,
                .last_slice = static_cast<u32>(slots.size() - 1),
                .takes_stacks = request_.with_stacks};
    }

    const read_request& request_;
    interner<recording_info>& recordings_;
    time_range range_;
    std::set<std::pair<i64, i64>> only_;
};

/// The selected intervals' records, with only their spans and slices.
std::vector<interval_record> times_of_intervals(const std::string& path, const time_range& range,
                                                strings* damage)
{
    std::vector<interval_record> times;
    const strings all_damage =
        read_steadily(path, [&](const folder& session, const manifest& contents, strings& found) {
            times.clear();
            for (const segment_entry& entry : contents.segments) {
                if (!range.overlaps(entry.span))
                    continue;
                const segment_index index(session, contents, entry, found);
                for (const auto& [number, record] : index.intervals())
                    if (range.overlaps(record.span))
                        times.push_back({.span = record.span, .slice_borders = record.slice_borders});
            }
        });
    if (damage)
        damage->insert(damage->end(), all_damage.begin(), all_damage.end());
    return times;
}

} // namespace

double session_contents::device_time() const
{
    double time = fleet ? fleet->of_devices : 0;
    for (const std::vector<time_span>& session : intervals)
        for (const time_span& span : session)
            time += static_cast<double>(span.length());
    return time;
}

i64 session_contents::sampled_time() const
{
    if (fleet)
        return fleet->sampled;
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
    std::optional<session_loader> loader;
    const strings damage =
        read_steadily(path, [&](const folder& session, const manifest& contents, strings& found) {
            loader.emplace(request, into.recordings);
            loader->load(session, contents, found);
        });
    into.warnings.insert(into.warnings.end(), damage.begin(), damage.end());
    if (loader->dropped_samples != 0)
        into.warnings.push_back(strf("{}: the oldest {} samples were dropped to stay within --max-size", path,
                                     loader->dropped_samples));
    if (shares_intervals(into.ids, loader->ids))
        into.warnings.push_back(
            strf("{} is wholly or partly a copy of another selected session, so those samples "
                 "are counted twice; select only one of them",
                 path));
    append_ids(into.ids, loader->ids);

    for (const time_span& span : loader->spans)
        into.covered.widen(span);
    into.intervals.push_back(std::move(loader->spans));
    const bool is_first = into.samples.events.size() == 0 && into.samples.images.empty();
    if (is_first)
        into.samples = std::move(loader->samples);
    else
        into.samples.add(loader->samples);
}

std::vector<time_span> list_intervals(const std::string& path, const time_range& range, strings* damage)
{
    std::vector<time_span> spans;
    for (const interval_record& record : times_of_intervals(path, range, damage))
        spans.push_back(record.span);
    return spans;
}

std::vector<time_span> list_slices(const std::string& path, const time_range& range)
{
    std::vector<time_span> spans;
    for (const interval_record& record : times_of_intervals(path, range, nullptr))
        for (const time_span& slice : record.slices())
            spans.push_back(slice);
    return spans;
}

} // namespace op
