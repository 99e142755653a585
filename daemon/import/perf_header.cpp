#include "daemon/import/perf_header.h"

#include "libutil++/elf/build_id.h"

namespace op {
namespace {

using perf_format::feature_id;

/// perf's strings are a 32-bit size, and then that many bytes, padded with NULs.
std::string take_counted_string(byte_reader& in)
{
    const u32 size = in.get<u32>();
    return std::string(in.part(size).c_string());
}

strings read_string_list(byte_reader in)
{
    strings list;
    for (u32 left = in.get<u32>(); left != 0; --left)
        list.push_back(take_counted_string(in));
    return list;
}

[[noreturn]] void refuse_hardware_trace()
{
    fail("it holds a hardware trace (Intel PT, CoreSight or SPE), which is not supported; turn that into "
         "samples with perf inject --itrace --strip");
}

[[noreturn]] void refuse_perf_stat()
{
    fail("it holds the totals of perf stat record, and no samples; read it with perf stat report, or record "
         "with perf record");
}

/// The record holds a pid, the build-id padded to 20 bytes, its real size, three spare bytes and the path.
void add_build_id(perf_header& header, const record& entry)
{
    constexpr u16 misc_size_is_stated = 1 << 15;
    constexpr size_t spare_bytes = 3;
    if (entry.cpu_mode() == PERF_RECORD_MISC_GUEST_KERNEL || entry.cpu_mode() == PERF_RECORD_MISC_GUEST_USER)
        return;
    byte_reader in(entry.body);
    std::string_view build_id = in.skip(sizeof(i32)).take(perf_build_id_size);
    const u8 stated_size = in.get<u8>();
    if ((entry.misc & misc_size_is_stated) != 0)
        build_id = build_id.substr(0, stated_size);
    const std::string path(in.skip(spare_bytes).c_string());
    header.build_ids[path].emplace(build_id);
}

/// The section is a run of build_id records.
void add_build_ids(perf_header& header, byte_reader in)
{
    while (!in.done()) {
        const record entry = record::from(in.rest());
        add_build_id(header, entry);
        in.skip(sizeof(perf_event_header) + entry.body.size());
    }
}

/// For each event, the section holds its attr, the number of its ids, its name, and the ids.
void add_event_names(perf_header& header, byte_reader in)
{
    const u32 event_count = in.get<u32>();
    const u32 attr_size = in.get<u32>();
    for (size_t i = 0; i < std::min<size_t>(event_count, header.events.size()); ++i) {
        const u32 id_count = in.skip(attr_size).get<u32>();
        header.events[i].name = take_counted_string(in);
        in.take_array(id_count, sizeof(u64));
    }
}

/// The section holds a version, a clock id, and one moment as read on the wall clock and on that clock.
i64 read_wall_offset(byte_reader in)
{
    const u64 wall_time = in.skip(2 * sizeof(u32)).get<u64>();
    const u64 record_time = in.get<u64>();
    return static_cast<i64>(wall_time - record_time);
}

/// Of all that an event_update record can change, only the name matters here.
void update_event(perf_header& header, byte_reader in)
{
    constexpr u64 kind_new_name = 2;
    const u64 kind = in.get<u64>();
    const auto updated = header.event_of_id.find(in.get<u64>());
    if (kind == kind_new_name && updated != header.event_of_id.end())
        header.events[updated->second].name = in.c_string();
}

/// An attr record holds a perf_event_attr, which states its own size, and then the event's ids.
void add_piped_event(perf_header& header, byte_reader in)
{
    const u32 stated_size = byte_reader(in).skip(offsetof(perf_event_attr, size)).get<u32>();
    const byte_reader attr = in.part(stated_size != 0 ? stated_size : PERF_ATTR_SIZE_VER0);
    header.add_event(attr, in.rest());
}

} // namespace

void perf_header::add_event(byte_reader attr, std::string_view ids)
{
    constexpr size_t most_recorded_events = 1024;
    if (events.size() >= most_recorded_events)
        fail("it has more than the limit of {} events; record fewer", most_recorded_events);
    const auto index = static_cast<u32>(events.size());
    recorded_event& added = events.emplace_back();
    // The struct grows with the kernel, so the recorded one may be shorter or longer than ours.
    std::memcpy(&added.attr, attr.rest().data(), std::min(attr.left(), sizeof added.attr));
    added.layout = record_layout::of(added.attr);
    for (byte_reader in(ids); in.left() >= sizeof(u64);)
        event_of_id[in.get<u64>()] = index;
}

void perf_header::add_feature(feature_id feature, std::string_view bytes)
{
    if (feature == feature_id::stat) // its section is always empty
        refuse_perf_stat();
    if (bytes.empty())
        return;
    byte_reader in(bytes);
    switch (feature) {
    case feature_id::build_ids:
        add_build_ids(*this, in);
        break;
    case feature_id::host:
        machine.host = take_counted_string(in);
        break;
    case feature_id::kernel_release:
        machine.kernel_release = take_counted_string(in);
        break;
    case feature_id::architecture:
        machine.architecture = take_counted_string(in);
        break;
    case feature_id::cpu_count:
        machine.cpu_count = in.get<u32>();
        break;
    case feature_id::cpu_name:
        machine.cpu_name = take_counted_string(in);
        break;
    case feature_id::command_line:
        command_line = read_string_list(in);
        break;
    case feature_id::event_names:
        add_event_names(*this, in);
        break;
    case feature_id::clock_data:
        wall_offset = read_wall_offset(in);
        break;
    case feature_id::auxtrace:
        refuse_hardware_trace();
    case feature_id::directory_format:
        has_data_files = true;
        break;
    default: // the machine's topology, caches and the like
        break;
    }
}

void perf_header::add_record(const record& piped)
{
    byte_reader in(piped.body);
    switch (piped.type) {
    case perf_format::attr:
        return add_piped_event(*this, in);
    case perf_format::feature: {
        const feature_id feature{in.get<u64>()};
        return add_feature(feature, in.rest());
    }
    case perf_format::build_id:
        return add_build_id(*this, piped);
    case perf_format::event_update:
        return update_event(*this, in);
    case perf_format::auxtrace_info:
    case perf_format::auxtrace:
        refuse_hardware_trace();
    case perf_format::stat_config:
        refuse_perf_stat();
    default:
        return;
    }
}

std::optional<u32> perf_header::event_of(const record& written) const
{
    if (events.empty())
        fail("it is damaged: it describes no events");
    if (events.size() == 1)
        return 0;
    // perf makes sure that the id is at the same place in the records of all events.
    const std::optional<u64> id = event_id_of(written, events[0].layout);
    if (!id)
        return 0;
    const auto known = event_of_id.find(*id);
    return known != event_of_id.end() ? std::optional(known->second) : std::nullopt;
}

u64 perf_header::time_of(const record& written) const
{
    constexpr u64 unknown_to_perf = UINT64_MAX;
    if (perf_format::is_tool_record(written))
        return 0;
    const u64 time = op::time_of(written, writer_of(written).layout);
    return time == unknown_to_perf ? 0 : time;
}

bool perf_header::is_one_part() const
{
    return std::any_of(command_line.begin(), command_line.end(),
                       [](const std::string& word) { return word.starts_with("--switch-output"); });
}

bool perf_header::has_backward_rings() const
{
    return std::any_of(events.begin(), events.end(),
                       [](const recorded_event& one) { return one.attr.write_backward != 0; });
}

} // namespace op
