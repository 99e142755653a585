#include "libpp/fleet/row_choice.h"

#include "libop/fleet/schema.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

std::string range_condition(const time_range& range, u32 server_time)
{
    std::string sql = strf("received <= toDateTime({})", server_time);
    if (range.since != INT64_MIN)
        sql += strf(" AND {} >= {} AND end_ns > {}", interval_hour_sql, range.since / (3600 * second),
                    range.since);
    if (range.until != INT64_MAX)
        sql += strf(" AND start_ns < {}", range.until);
    return sql;
}

/// The runs in which some range starts before another has ended. {0} selects the rows.
constexpr const char* overlapping_runs_sql = R"(
SELECT run FROM (
    SELECT run, arraySort(groupArray(first)) AS firsts, arraySort(groupArray(last)) AS lasts
    FROM (SELECT DISTINCT id, ranges.run AS run, ranges.first AS first, ranges.last AS last
          FROM intervals ARRAY JOIN ranges WHERE {0})
    GROUP BY run)
WHERE arrayExists((next, before) -> next <= before, arrayPopFront(firsts), arrayPopBack(lasts)))";

constexpr const char* ranges_of_runs_sql = R"(
SELECT id, run, first, last, start_ns, end_ns, any(length(ranges.run)), max(samples)
FROM intervals ARRAY JOIN ranges.run AS run, ranges.first AS first, ranges.last AS last
WHERE {0} AND run IN overlapping_runs
GROUP BY id, run, first, last, start_ns, end_ns ORDER BY run, start_ns)";

} // namespace

query_tables chosen_rows::tables_and(const query_table* other) const
{
    query_tables all;
    for (const query_table& table : tables)
        all.push_back(&table);
    if (other)
        all.push_back(other);
    return all;
}

std::string device_group_sql()
{
    return strf("toUInt64(ranges.run[1] % {})", row_choice::device_groups);
}

label_set label_set_of(const strings& keys, const strings& values)
{
    label_set labels;
    for (size_t index = 0; index < std::min(keys.size(), values.size()); ++index)
        labels.set(keys[index], values[index]);
    return labels;
}

row_choice::row_choice(clickhouse& server, const time_range& range, const specification& spec)
    : server_(server), in_range_(range_condition(range, need_schema(server).now))
{
    select_recordings(spec);
    overlaps_ = find_overlaps();
}

/// The globs are matched here, so that they mean just what they do for a folder.
void row_choice::select_recordings(const specification& spec)
{
    server_.select<u64, strings, strings>(
        strf(
            "SELECT recording, any(labels.key), any(labels.value) FROM intervals WHERE {} GROUP BY recording",
            in_range_),
        {}, [&](u64 recording, const strings& keys, const strings& values) {
            const label_set labels = label_set_of(keys, values);
            all_labels_.add(labels);
            if (!spec.selects_device(labels))
                return;
            selected_labels_.add(labels);
            recordings_.rows.put(recording);
        });
}

overlap_choice row_choice::find_overlaps() const
{
    const std::string selected = in_range_ + " AND recording IN selected_recordings";
    query_table runs{"overlapping_runs", "run UInt64"};
    server_.select<u64>(strf(overlapping_runs_sql, selected), {&recordings_},
                        [&](u64 run) { runs.rows.put(run); });
    if (runs.rows.data.empty())
        return {};
    return choose_among_overlaps([&](const std::function<void(const stored_range&)>& use) {
        server_.select<u64, u64, u64, u64, i64, i64, u64, u64>(
            strf(ranges_of_runs_sql, selected), {&recordings_, &runs},
            [&](u64 id, u64 run, u64 first, u64 last, i64 start, i64 end, u64 ranges, u64 samples) {
                use({id, {run, first, last}, {start, end}, ranges, samples});
            });
    });
}

bool row_choice::look_for_new_overlaps()
{
    const overlap_choice before = std::exchange(overlaps_, find_overlaps());
    return overlaps_ != before;
}

chosen_rows row_choice::rows(const row_subset& part) const
{
    chosen_rows chosen{.tables = {recordings_, {"superseded", "id UInt64"}}};
    for (const u64 id : overlaps_.superseded)
        chosen.tables.back().rows.put(id);
    std::string wanted = in_range_ + " AND recording IN selected_recordings AND id NOT IN superseded";
    if (part.device_group)
        wanted += strf(" AND {} = {}", device_group_sql(), *part.device_group);
    if (!part.only.empty()) {
        chosen.tables.push_back({"wanted_spans", "start_ns Int64, end_ns Int64"});
        for (const time_span& span : part.only)
            chosen.tables.back().rows.put(span.start).put(span.end);
        wanted += " AND (start_ns, end_ns) IN wanted_spans";
    }
    // Copies of an interval are equal, unless one was read from a damaged session.
    chosen.condition = strf("PREWHERE copy GLOBAL IN (SELECT argMax(copy, (samples, copy)) FROM intervals "
                            "WHERE {} GROUP BY id) WHERE {}",
                            wanted, in_range_);
    return chosen;
}

} // namespace op
