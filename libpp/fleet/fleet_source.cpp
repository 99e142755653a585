#include "libpp/fleet/fleet_source.h"

#include "libop/session/record_fields.h"
#include "libpp/fleet/fleet_counts.h"
#include "libpp/select/timeline.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

clickhouse server_for_reports(const std::string& url)
{
    clickhouse server("fleet:", url, {});
    server.allow_long_queries();
    return server;
}

std::string some_of(const std::set<std::string>& values)
{
    constexpr size_t most_listed = 5, most_bytes = 80;
    strings listed;
    for (const std::string& value : values)
        if (listed.size() < most_listed)
            listed.push_back(strf("'{}'", value.substr(0, most_bytes)));
    return join(listed, ", ") + (values.size() > most_listed ? " and more" : "");
}

/// Nothing if some of the values that were seen pass the term.
std::optional<std::string> why_term_fails(const label_term& term, const label_values& seen)
{
    const auto found = seen.by_key().find(term.key);
    if (found == seen.by_key().end())
        return term.globs.empty() ? std::nullopt : std::optional(strf("none has the label {}", term.key));
    const auto passes = [&](const std::string& value) {
        return term.holds_for(label_set().set(term.key, value));
    };
    if (std::ranges::any_of(found->second, passes))
        return std::nullopt;
    return strf("the label {0} has the values {1}; opreport --by={0} lists them", term.key,
                some_of(found->second));
}

} // namespace

fleet_source::fleet_source(const specification& spec, const time_range& range)
    : spec_(spec), range_(range), server_(server_for_reports(spec.fleet)), choice_(server_, range, spec)
{
}

std::vector<time_span> fleet_source::intervals()
{
    const chosen_rows rows = choice_.rows();
    std::vector<time_span> spans;
    server_.select<i64, i64>(
        strf("SELECT DISTINCT start_ns, end_ns FROM intervals {} ORDER BY start_ns + end_ns", rows.condition),
        rows.tables_and(), [&](i64 start, i64 end) {
            spans.push_back({start, end});
        });
    return spans;
}

/// No slot is shorter than a mean interval, or the bars would show when the devices' intervals start.
std::vector<time_span> fleet_source::timeline()
{
    constexpr size_t most_slots = 24; // each may have every stack
    const chosen_rows rows = choice_.rows();
    i64 step = second;
    server_.select<i64>(
        strf("SELECT toInt64(avg(toFloat64(end_ns - start_ns))) FROM intervals {}", rows.condition),
        rows.tables_and(), [&](i64 mean) { step = std::max(step, mean); });
    std::vector<time_span> slices;
    server_.select<i64, i64>(strf("SELECT min(start_ns) AS first, max(end_ns) FROM intervals {} "
                                  "GROUP BY intDiv(start_ns, {}) ORDER BY first",
                                  rows.condition, step),
                             rows.tables_and(), [&](i64 start, i64 end) {
                                 if (!slices.empty())
                                     slices.back().end = std::min(slices.back().end, start);
                                 slices.push_back({start, end});
                             });
    return timeline_of(std::move(slices), most_slots);
}

std::vector<u64> fleet_source::device_groups()
{
    const chosen_rows rows = choice_.rows();
    std::vector<u64> groups;
    server_.select<u64>(strf("SELECT DISTINCT {} AS part FROM intervals {} ORDER BY part", device_group_sql(),
                             rows.condition),
                        rows.tables_and(), [&](u64 group) { groups.push_back(group); });
    return groups;
}

/// Intervals that start in one second and reach its end all overlap, so the engine joins them without a gap.
void fleet_source::load_times(const chosen_rows& rows, session_contents& into)
{
    fleet_times times;
    i64 reached = INT64_MIN;
    server_.select<i64, i64, u64>(
        strf(
            "SELECT min(start_ns) AS first, max(end_ns), toUInt64(sum(end_ns - start_ns)) FROM intervals {0} "
            "GROUP BY intDiv(start_ns, {1}), if(intDiv(end_ns, {1}) > intDiv(start_ns, {1}), 0, start_ns) "
            "ORDER BY first",
            rows.condition, second),
        rows.tables_and(), [&](i64 start, i64 end, u64 sum_of_lengths) {
            into.covered.widen({start, end});
            if (end > reached)
                times.sampled += end - std::max(start, reached);
            reached = std::max(reached, end);
            times.of_devices += static_cast<double>(sum_of_lengths);
        });
    into.fleet = times;
}

void fleet_source::load_trouble(const chosen_rows& rows, session_contents& into)
{
    server_.select<std::string>(
        strf("SELECT trouble FROM intervals {} AND trouble != ''", rows.condition), rows.tables_and(),
        [&](const std::string& record) { into.samples.trouble += tagged::decode<counters>(record); });
    if (choice_.uncounted_samples() != 0)
        into.warnings.push_back(strf(
            "{}: up to {} samples are left out: a device has pushed them only merged with others that count "
            "already, as after a backup was restored",
            url(), choice_.uncounted_samples()));
}

session_contents fleet_source::read(const read_request& part, const profile_options& options,
                                    std::optional<u64> device_group)
{
    constexpr int most_tries = 4;
    for (int tries = 1;; ++tries) {
        const chosen_rows rows = choice_.rows({part.only, device_group});
        session_contents contents;
        const fleet_contexts contexts =
            load_fleet_contexts(server_, rows, label_plan(spec_, options, choice_.selected_device_labels()),
                                part.timeline, contents);
        task_labels_ = contexts.task_labels;
        load_times(rows, contents);
        load_trouble(rows, contents);
        load_fleet_counts(server_, rows, contexts, options, contents);

        const u64 samples = contents.samples.total();
        const bool has_changed = choice_.look_for_new_overlaps();
        if (!has_changed && samples >= contexts.samples)
            return contents;
        if (tries == most_tries && has_changed)
            fail("{} keeps changing during the report; run it again", url());
        if (tries == most_tries)
            fail("{} gave the sums of only {} of {} samples; check that the account has no limit that cuts "
                 "results short",
                 url(), samples, contexts.samples);
    }
}

std::string fleet_source::why_empty() const
{
    if (choice_.all_device_labels().by_key().empty() && !range_.is_everything())
        return strf("{} has no samples in that time; widen {}", url(),
                    spec_.names_times() ? "since: and until:" : "--since and --until");
    if (choice_.all_device_labels().by_key().empty() || spec_.labels.empty())
        return strf("{} holds no samples; send some with oppush", url());
    const bool has_devices = !choice_.selected_device_labels().by_key().empty();
    for (const label_term& term : spec_.labels) {
        if (is_device_label(term.key) == has_devices)
            continue;
        if (const auto cause = why_term_fails(term, has_devices ? task_labels_ : choice_.all_device_labels()))
            return strf("no samples in {} match the label: terms: {}", url(), *cause);
    }
    return strf("no samples in {} match all the label: terms at once; for either of two values, write "
                "label:KEY=A,B",
                url());
}

} // namespace op
