#include "libop/fleet/fleet_batch.h"

#include "libop/fleet/function_rows.h"
#include "libop/fleet/schema.h"
#include "libop/model/symbol_detail.h"
#include "libop/session/loaded_samples.h"
#include "libop/session/record_fields.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

using row_binary::put_columns;
using row_binary::put_nested;

/// The seed of an id's hash, which keeps ids of different kinds apart.
enum class id_kind : u8 { recording = 1, setup, context, image_variant, function, place, stack, interval };

u64 id_of(id_kind kind, std::string_view content)
{
    return hash_bytes(content, static_cast<u64>(kind));
}

u64 id_of(id_kind kind, u64 first, u64 then)
{
    char bytes[2 * sizeof(u64)];
    for (size_t byte = 0; byte < sizeof(u64); ++byte) {
        bytes[byte] = static_cast<char>(first >> (8 * byte));
        bytes[sizeof(u64) + byte] = static_cast<char>(then >> (8 * byte));
    }
    return id_of(kind, {bytes, sizeof bytes});
}

/// Equal for the recordings of devices that are set up alike.
u64 setup_id_of(recording_info info)
{
    info.host.clear();
    info.labels = {};
    info.cpu_khz = 0;
    return id_of(id_kind::setup, tagged::encode(info));
}

/// Rows are sorted by this, so that a report on one firmware need not read those of the others.
std::string cohort_of(const recording_info& info)
{
    strings values;
    for (const label& given : info.labels.list())
        if (given.key != label_key::host)
            values.emplace_back(given.value);
    return join(values, " ");
}

/// Where the table `functions` has a place's name.
std::pair<u64, u64> build_and_address_of(const image& holder, u64 image_id, location where)
{
    if (holder.kind == image_kind::interpreted)
        return {image_id, script_line{where.as_script_line().function}.symbol_address().value};
    const std::optional<link_address> address = to_link_address(holder.segments, where.as_offset());
    if (holder.kind == image_kind::file && address)
        return {build_key_of(holder.content), address->value};
    return {image_id, where.bits()};
}

void put_labels(byte_writer& row, const label_set& labels)
{
    put_nested(row, labels.list(), &label::key, &label::value);
}

using entry = count_table::entry;
constexpr auto count_of = [](const entry& one) { return one.amount.count; };
constexpr auto value_of = [](const entry& one) { return one.amount.value; };

} // namespace

bool fleet_batch::is_new(u64 id)
{
    constexpr size_t bucket_size = 4;
    const auto bucket = described_.begin() + id % (described_.size() / bucket_size) * bucket_size;
    if (std::find(bucket, bucket + bucket_size, id) != bucket + bucket_size)
        return false;
    std::shift_right(bucket, bucket + bucket_size, 1);
    *bucket = id;
    return true;
}

u64 fleet_batch::describe_recording(const recording_info& info)
{
    const std::string record = tagged::encode(info);
    const u64 id = id_of(id_kind::recording, record);
    if (is_new(id))
        put_columns(recordings_, id, record);
    return id;
}

u64 fleet_batch::describe_context(const context& origin, const recording_info& info)
{
    const event& counted = info.events.at(origin.event);
    const std::string record = tagged::encode(counted);
    const label_set labels = complete_labels(origin.labels, {});
    const u64 id = id_of(id_kind::context, byte_writer().string(record).raw(tagged::encode(labels)).data);
    if (is_new(id)) {
        put_columns(contexts_, id, counted.name, name_of(counted.unit), record);
        put_labels(contexts_, labels);
    }
    return id;
}

u64 fleet_batch::describe_image(const image_samples& sampled)
{
    image described = sampled.image;
    described.inode = 0; // these two differ on every device, and serve only there
    described.ctime = 0;
    const u64 id = described.key();
    const std::string record = encode(described);
    const u64 variant = id_of(id_kind::image_variant, record);
    if (is_new(variant))
        put_columns(images_, id, variant, printable(described.name), to_hex(described.content.build_id),
                    record);
    for (const auto& [start, saved] : sampled.symbols)
        if (is_new(id_of(id_kind::function, id + static_cast<u64>(detail_of(saved)), start)))
            put_saved_function(functions_, id, saved);
    return id;
}

u64 fleet_batch::describe_place(const image& holder, u64 image_id, location where)
{
    const u64 id = id_of(id_kind::place, image_id, where.bits());
    if (is_new(id)) {
        const auto [build, address] = build_and_address_of(holder, image_id, where);
        put_columns(places_, id, image_id, where.bits(), build, address);
    }
    return id;
}

/// Returns the stacks' counts, with their ids as places.
count_table fleet_batch::describe_stacks(const sample_set& samples, const std::vector<u64>& image_ids)
{
    std::vector<u64> place_ids; // by frame
    for (const frame& one : samples.frames)
        place_ids.push_back(describe_place(samples.images[one.image].image, image_ids[one.image], one.where));
    std::vector<u64> stack_ids{0}; // by node
    for (u32 node = 1; node < samples.stacks.size(); ++node)
        stack_ids.push_back(id_of(id_kind::stack, stack_ids[samples.stacks[node].parent],
                                  place_ids[samples.stacks[node].label]));

    count_table stacked;
    for (const entry& one : samples.stack_counts.entries()) {
        const u64 id = stack_ids[static_cast<size_t>(one.place)];
        stacked.add(one.context, id, one.amount);
        if (!is_new(id))
            continue;
        std::vector<u64> places;
        for (auto node = static_cast<u32>(one.place); node != 0; node = samples.stacks[node].parent)
            places.push_back(place_ids[samples.stacks[node].label]);
        std::ranges::reverse(places);
        put_columns(stacks_, id, places);
    }
    return stacked;
}

void fleet_batch::add(const recording_info& info, const interval& next)
{
    constexpr size_t most_remembered = 1 << 19; // which take 4 MB
    const i64 today = wall_now() / (days_between_descriptions * 86400 * second);
    if (std::exchange(day_, today) != today || described_.empty())
        described_.assign(most_remembered, 0);

    const sample_set& samples = next.samples;
    std::vector<u64> context_ids, image_ids;
    for (const context& origin : samples.contexts)
        context_ids.push_back(describe_context(origin, info));
    count_table flat, totals;
    for (const image_samples& sampled : samples.images) {
        image_ids.push_back(describe_image(sampled));
        for (const entry& one : sampled.counts.entries()) {
            const location where = location::from_bits(one.place);
            flat.add(one.context, describe_place(sampled.image, image_ids.back(), where), one.amount);
            totals.add(one.context, describe_place(sampled.image, image_ids.back(), location()), one.amount);
        }
    }
    const count_table stacked = describe_stacks(samples, image_ids);

    byte_writer ranges;
    put_nested(ranges, next.ids, &interval_id::run, &interval_id::first, &interval_id::last);
    const u64 id = id_of(id_kind::interval, byte_writer(ranges).put(next.span.start).put(next.span.end).data);
    const auto context_of = [&](const entry& one) { return context_ids[one.context]; };
    put_columns(intervals_, id, next.span.start, next.span.end, describe_recording(info), setup_id_of(info),
                cohort_of(info), samples.total(), tagged::encode(samples.trouble));
    put_labels(intervals_, complete_labels({}, info));
    intervals_.raw(ranges.data);
    put_nested(intervals_, totals.entries(), context_of, &entry::place, count_of, value_of);
    put_nested(intervals_, flat.entries(), context_of, &entry::place, count_of, value_of);
    put_nested(intervals_, stacked.entries(), context_of, &entry::place, count_of, value_of);
}

size_t fleet_batch::bytes() const
{
    size_t sum = 0;
    for (const byte_writer* rows :
         {&recordings_, &contexts_, &images_, &functions_, &places_, &stacks_, &intervals_})
        sum += rows->data.size();
    return sum;
}

void fleet_batch::send(clickhouse& server)
{
    const std::pair<const char*, byte_writer*> tables[] = {
        {"recordings (id, record)", &recordings_},
        {"contexts (id, event, unit, record, `labels.key`, `labels.value`)", &contexts_},
        {"images (id, variant, name, build_id, record)", &images_},
        {functions_columns, &functions_},
        {"places (id, image, location, build, address)", &places_},
        {"stacks (id, places)", &stacks_},
        {"intervals (id, start_ns, end_ns, recording, setup, cohort, samples, trouble, `labels.key`, "
         "`labels.value`, "
         "`ranges.run`, `ranges.first`, `ranges.last`, `totals.context`, `totals.place`, `totals.count`, "
         "`totals.value`, "
         "`flat.context`, `flat.place`, `flat.count`, `flat.value`, "
         "`stacked.context`, `stacked.stack`, `stacked.count`, `stacked.value`)",
         &intervals_},
    };
    for (const auto& [table, rows] : tables)
        if (!rows->data.empty())
            server.insert(table, std::exchange(rows->data, {}));
}

} // namespace op
