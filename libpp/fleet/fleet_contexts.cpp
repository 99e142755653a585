#include "libpp/fleet/fleet_contexts.h"

#include "libop/session/record_fields.h"

namespace op {
namespace {

struct stored_origin {
    u64 origin, device_kind, recording, context;
    u32 slot;
    u64 samples;
    std::optional<u32> number; ///< of the report's context, if the samples are needed
};

struct stored_context {
    event counted;
    label_set labels;
};

std::string slot_sql(const std::vector<time_span>& timeline)
{
    std::string passed_borders = "0";
    for (size_t slot = 1; slot < timeline.size(); ++slot)
        passed_borders += strf(" + (start_ns >= {})", timeline[slot].start);
    return strf("toUInt32({})", passed_borders);
}

/// Equal for the rows whose samples may be added up, as far as their devices and times go.
std::string device_kind_sql_for(const label_plan& plan, const std::vector<time_span>& timeline)
{
    strings parts{"setup", slot_sql(timeline)};
    for (const std::string& key : plan.device_keys())
        parts.push_back(strf("labels.value[indexOf(labels.key, {})]", sql_text(key)));
    return strf("cityHash64({})", join(parts, ", "));
}

/// All origins of one kind of device get the same recording, which stands for that kind.
std::vector<stored_origin> list_origins(clickhouse& server, const chosen_rows& rows,
                                        const fleet_contexts& found, const std::vector<time_span>& timeline)
{
    std::vector<stored_origin> origins;
    std::map<u64, u64> recordings; // by kind of device
    double value = 0;
    server.select<u64, u64, u64, u64, u32, u64, u64>(
        strf("SELECT origin, any(origin - context), min(recording), any(context), any({}), sum(entry_count), "
             "toUInt64(sum(toFloat64(entry_value)) / 1e9) FROM intervals ARRAY JOIN {} AS origin, "
             "totals.context AS context, totals.count AS entry_count, totals.value AS entry_value {} "
             "GROUP BY origin ORDER BY min(start_ns), origin",
             slot_sql(timeline), found.origins_sql("totals"), rows.condition),
        rows.tables_and(),
        [&](u64 origin, u64 kind, u64 recording, u64 context, u32 slot, u64 samples, u64 billions) {
            origins.push_back({origin, kind, recordings.try_emplace(kind, recording).first->second, context,
                               slot, samples});
            value += 1e9 * static_cast<double>(billions);
        });
    if (value > static_cast<double>(INT64_MAX))
        fail("the selected samples of {} stand for more than 292 years, which is the most that a report can "
             "add "
             "up; narrow it with since: or label:",
             server.url());
    return origins;
}

query_table wanted_ids(const std::vector<stored_origin>& origins, u64 stored_origin::*id)
{
    std::set<u64> ids;
    for (const stored_origin& one : origins)
        ids.insert(one.*id);
    query_table table{"wanted", "id UInt64"};
    for (const u64 one : ids)
        table.rows.put(one);
    return table;
}

/// A malformed record is left out, so that one device cannot make the whole fleet unreadable.
template <typename Record>
std::optional<Record> try_to_decode(std::string_view bytes)
{
    try {
        return tagged::decode<Record>(bytes);
    } catch (const error&) {
        return std::nullopt;
    }
}

std::map<u64, recording_info> load_recordings(clickhouse& server, const query_table& wanted)
{
    std::map<u64, recording_info> recordings;
    server.select<u64, std::string>("SELECT id, record FROM recordings WHERE id IN wanted LIMIT 1 BY id",
                                    {&wanted}, [&](u64 id, const std::string& record) {
                                        if (auto info = try_to_decode<recording_info>(record))
                                            recordings.emplace(id, std::move(*info));
                                    });
    return recordings;
}

std::map<u64, stored_context> load_stored_contexts(clickhouse& server, const query_table& wanted)
{
    std::map<u64, stored_context> contexts;
    server.select<u64, std::string, strings, strings>(
        "SELECT id, record, labels.key, labels.value FROM contexts WHERE id IN wanted LIMIT 1 BY id",
        {&wanted}, [&](u64 id, const std::string& record, const strings& keys, const strings& values) {
            if (auto counted = try_to_decode<event>(record))
                contexts.emplace(id, stored_context{std::move(*counted), label_set_of(keys, values)});
        });
    return contexts;
}

recording_info reduced_recording(recording_info info, label_plan& plan)
{
    info.labels = plan.reduce(complete_labels({}, info), info);
    info.host = info.labels[label_key::host];
    return info;
}

/// Whether each stored context has one number, whatever the device. The engine then saves a third of its
/// time.
bool contexts_tell_all(const std::vector<stored_origin>& origins)
{
    std::map<u64, std::optional<u32>> numbers;
    return std::ranges::all_of(origins, [&](const stored_origin& one) {
        return numbers.try_emplace(one.context, one.number).first->second == one.number;
    });
}

void fill_table(const std::vector<stored_origin>& origins, fleet_contexts& found)
{
    if (contexts_tell_all(origins))
        found.device_kind_sql.clear();
    std::set<u64> listed;
    for (const stored_origin& one : origins) {
        if (!one.number)
            continue;
        found.samples += one.samples;
        const u64 key = found.device_kind_sql.empty() ? one.context : one.origin;
        if (listed.insert(key).second)
            found.table.rows.put(key).put(*one.number + 1);
    }
}

} // namespace

std::string fleet_contexts::origins_sql(std::string_view column) const
{
    if (device_kind_sql.empty())
        return strf("{}.context", column);
    return strf(
        "arrayMap((c, k) -> c + k, {0}.context, arrayResize(emptyArrayUInt64(), length({0}.context), {1}))",
        column, device_kind_sql);
}

fleet_contexts load_fleet_contexts(clickhouse& server, const chosen_rows& rows, label_plan plan,
                                   const std::vector<time_span>& timeline, session_contents& into)
{
    fleet_contexts found{device_kind_sql_for(plan, timeline)};
    std::vector<stored_origin> origins = list_origins(server, rows, found, timeline);
    const auto recordings = load_recordings(server, wanted_ids(origins, &stored_origin::recording));
    const auto contexts = load_stored_contexts(server, wanted_ids(origins, &stored_origin::context));
    for (const auto& [id, stored] : contexts)
        found.task_labels.add(stored.labels);
    plan.see_task_labels(found.task_labels);

    std::map<u64, u32> recording_numbers; // by id
    u64 undescribed = 0;
    for (stored_origin& one : origins) {
        if (!recordings.contains(one.recording) || !contexts.contains(one.context)) {
            undescribed += one.samples;
            continue;
        }
        const recording_info& info = recordings.at(one.recording);
        const stored_context& stored = contexts.at(one.context);
        const label_set labels = complete_labels(stored.labels, info);
        if (!plan.is_needed(labels))
            continue;
        const auto [recording, is_new] = recording_numbers.try_emplace(one.recording);
        if (is_new) {
            recording->second = into.recordings.add(reduced_recording(info, plan));
            for (const event& counted : info.events) // in the recording's order, as from a folder
                into.samples.events.add(counted);
        }
        one.number = into.samples.contexts.add({into.samples.events.add(stored.counted),
                                                plan.reduce(labels, info), recording->second, one.slot});
    }
    fill_table(origins, found);
    if (undescribed != 0)
        into.warnings.push_back(
            strf("{}: {} samples are left out, since the tables recordings and contexts do "
                 "not describe them",
                 server.url(), undescribed));
    return found;
}

} // namespace op
