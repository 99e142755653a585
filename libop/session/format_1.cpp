#include "libop/session/format_1.h"

#include "libutil++/base/hash.h"

#include <type_traits>

namespace op::format_1 {
namespace {

/// Reads a record's fields in order. A nested record has a length, and a list a count.
class field_sequence {
public:
    explicit field_sequence(byte_reader in) : in_(in) {}

    void read(auto&... values) { (read_one(values), ...); }
    /// For fields that earlier writers did not append.
    void read_if_present(auto&... values) { ((in_.done() ? void() : read_one(values)), ...); }

private:
    void read_one(std::string& text) { text = in_.string(); }
    template <typename T>
    void read_one(std::vector<T>& items)
    {
        for (size_t count = in_.count(); count != 0; --count)
            read_one(items.emplace_back());
    }
    template <typename T>
    void read_one(T& value)
    {
        if constexpr (std::is_integral_v<T> || std::is_enum_v<T>)
            value = static_cast<T>(in_.varint());
        else
            read_record(field_sequence(in_.part(in_.varint())), value);
    }

    byte_reader in_;
};

void read_record(field_sequence fields, event& sampled)
{
    fields.read(sampled.name, sampled.description, sampled.count, sampled.unit_mask, sampled.mask_name,
                sampled.kernel, sampled.user, sampled.weighted);
    sampled.unit = unit_by_name(sampled.name);
}

void read_record(field_sequence fields, recording_info& info)
{
    fields.read(info.host, info.kernel_release, info.architecture, info.cpu_name, info.cpu_khz,
                info.cpu_count, info.events, info.separate_lib, info.separate_kernel, info.callgraph_depth,
                info.notes);
    fields.read_if_present(info.recorded_by);
    info.separate_cgroup = true;
    info.predates_labels = true;
}

void read_record(field_sequence fields, segment_entry& entry)
{
    fields.read(entry.id, entry.span.start, entry.span.end, entry.intervals, entry.length, entry.footprint,
                entry.samples, entry.signature);
}

void read_record(field_sequence fields, manifest& contents)
{
    fields.read(contents.info, contents.next_id, contents.dropped_samples, contents.dropped_until,
                contents.segments);
}

void read_record(field_sequence fields, segment_header& header)
{
    fields.read(header.info, header.replaces);
}

void read_record(field_sequence fields, file_length& file)
{
    fields.read(file.path, file.length);
}

void read_record(field_sequence fields, counter_time& time)
{
    fields.read(time.event, time.wanted, time.counted);
}

void read_record(field_sequence fields, counters& trouble)
{
    fields.read(trouble[counter::lost_samples], trouble[counter::lost_records], trouble[counter::throttles],
                trouble[counter::shed_samples], trouble[counter::unstored_samples],
                trouble[counter::filtered_samples]);
    fields.read_if_present(trouble[counter::hardware_drops], trouble[counter::job_time],
                           trouble[counter::time_in_short_tasks], trouble[counter::time_in_set_id_programs],
                           trouble[counter::time_in_kernel], trouble[counter::time_otherwise_unsampled],
                           trouble.counter_times);
}

void read_record(field_sequence fields, interval_record& record)
{
    fields.read(record.span.start, record.span.end, record.samples, record.trouble, record.grown_files);
}

void read_record(field_sequence fields, load_segment& segment)
{
    fields.read(segment.offset.value, segment.address.value, segment.size, segment.executable);
}

void read_record(field_sequence fields, image& described)
{
    fingerprint& content = described.content;
    fields.read(described.kind, described.name, described.section, content.build_id, content.code,
                content.names, content.lines, described.instance, described.machine, described.segments);
    fields.read(described.size, described.mtime, described.ctime, described.inode, described.bytes,
                described.tgid, described.low.value, described.high.value, described.problem);
}

void read_record(field_sequence fields, std::pair<u64, source_line>& row)
{
    fields.read(row.first, row.second.file, row.second.line);
}

void read_record(field_sequence fields, saved_symbol& saved)
{
    symbol& function = saved.function;
    fields.read(function.start.value, function.size, function.name, function.aliases, saved.code,
                saved.lines);
}

template <typename T>
T read_payload(std::string_view payload)
{
    T value;
    field_sequence(byte_reader(payload)).read(value);
    return value;
}

/// The bytes of the next `count` varints.
std::string_view take_varints(byte_reader& in, u64 count)
{
    const std::string_view start = in.rest();
    for (; count != 0; --count)
        in.varint();
    return start.substr(0, start.size() - in.left());
}

/// A group starts with its whole context, whose fixed fields are labels today.
count_group read_group(byte_reader& in)
{
    constexpr u64 idle_flag = 1, has_values_flag = 2;
    count_group group{static_cast<u32>(in.varint())};
    const u64 flags = in.varint();
    label_set& labels = group.own_labels.emplace();
    if ((flags & idle_flag) != 0)
        labels.set(label_key::idle, idle_label_value);
    for (const std::string_view key : {label_key::tgid, label_key::tid, label_key::cpu})
        labels.set_number(key, static_cast<i32>(in.varint() - 1)); // 0 means that it was not kept apart
    for (const std::string_view key : {label_key::executable, label_key::thread, label_key::cgroup})
        labels.set(key, in.take(in.varint()));

    const size_t entries = in.count();
    group.places = take_varints(in, entries);
    group.counts = take_varints(in, entries);
    if ((flags & has_values_flag) != 0)
        group.values = take_varints(in, entries);
    return group;
}

} // namespace

manifest decode_manifest(std::string_view payload)
{
    auto contents = read_payload<manifest>(payload);
    // A signature was the hash of a segment header with this info, which replaces no segments.
    byte_reader in(payload);
    const std::string info = in.part(in.varint()).string();
    contents.info_signature =
        hash_bytes(byte_writer().string(byte_writer().string(info).varint(0).data).data);
    return contents;
}

segment_header decode_segment_header(std::string_view payload)
{
    return read_payload<segment_header>(payload);
}

interval_record decode_interval(std::string_view payload)
{
    return read_payload<interval_record>(payload);
}

image decode_image(std::string_view payload)
{
    return read_payload<image>(payload);
}

std::vector<saved_symbol> decode_symbols(std::string_view payload)
{
    return read_payload<std::vector<saved_symbol>>(payload);
}

counts_record decode_counts(std::string_view payload)
{
    counts_record record;
    for (byte_reader in(payload); !in.done();)
        record.groups.push_back(read_group(in));
    return record;
}

counts_record decode_stacks(std::string_view payload)
{
    byte_reader in(payload);
    const std::string_view frames = take_varints(in, 2 * u64{in.count()});
    const size_t nodes = in.count();
    const std::string_view parents = take_varints(in, nodes);
    const std::string_view node_frames = take_varints(in, nodes);
    return {decode_counts(in.rest()).groups, frames, parents, node_frames};
}

} // namespace op::format_1
