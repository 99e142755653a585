#include "daemon/import/perf_header.h"

#include "daemon/import/perf_format.h"

namespace op {
namespace {

enum : u64 {
    feature_build_ids = 2,
    feature_host = 3,
    feature_release = 4,
    feature_architecture = 6,
    feature_cpus = 7,
    feature_cpu_name = 8,
    feature_command_line = 11,
    feature_event_names = 12,
    feature_hardware_trace = 18,
    feature_stat = 19,
    feature_directory = 24,
    feature_clock = 29
};

std::string counted_string(byte_reader& in)
{
    return std::string(in.part(in.get<u32>()).c_string());
}

[[noreturn]] void refuse_hardware_trace()
{
    fail("it holds a hardware trace (Intel PT, CoreSight or SPE), which is not supported; turn that into "
         "samples with perf inject --itrace --strip");
}

[[noreturn]] void refuse_counts()
{
    fail("it holds the totals of perf stat record, and no samples; read it with perf stat report, or record "
         "with perf record");
}

void add_build_id(perf_header& header, const record& r)
{
    constexpr u16 has_size = 1 << 15;
    if (r.cpu_mode() == PERF_RECORD_MISC_GUEST_KERNEL || r.cpu_mode() == PERF_RECORD_MISC_GUEST_USER)
        return;
    byte_reader in(r.body);
    const std::string_view field = in.skip(4).take(24);
    const size_t size = (r.misc & has_size) != 0 ? std::min<size_t>(static_cast<u8>(field[20]), 20) : 20;
    header.build_ids[std::string(in.c_string())].emplace(field.substr(0, size));
}

void add_event_names(perf_header& header, byte_reader in)
{
    const u32 count = in.get<u32>(), attr_size = in.get<u32>();
    for (size_t i = 0; i < std::min<size_t>(count, header.events.size()); ++i) {
        const u32 ids = in.skip(attr_size).get<u32>();
        header.events[i].name = counted_string(in);
        in.take_array(ids, 8);
    }
}

void update_event(perf_header& header, byte_reader in)
{
    constexpr u64 new_name = 2;
    const u64 kind = in.get<u64>();
    const auto known = header.event_of_id.find(in.get<u64>());
    if (kind == new_name && known != header.event_of_id.end())
        header.events[known->second].name = in.c_string();
}

bool asks_to_switch_output(byte_reader command_line)
{
    for (u32 words = command_line.get<u32>(); words != 0; --words)
        if (counted_string(command_line).starts_with("--switch-output"))
            return true;
    return false;
}

} // namespace

void perf_header::add_event(byte_reader attr, std::string_view ids)
{
    constexpr size_t most_recorded_events = 1024;
    if (events.size() >= most_recorded_events)
        fail("it has more than the limit of {} events; record fewer", most_recorded_events);
    recorded_event& added = events.emplace_back();
    std::memcpy(&added.attr, attr.rest().data(), std::min(attr.left(), sizeof added.attr));
    added.layout = record_layout::of(added.attr);
    for (byte_reader in(ids); in.left() >= 8;)
        event_of_id[in.get<u64>()] = static_cast<u32>(events.size() - 1);
}

void perf_header::add_feature(u64 number, std::string_view bytes)
{
    if (number == feature_stat)
        refuse_counts();
    if (bytes.empty())
        return;
    byte_reader in(bytes);
    switch (number) {
    case feature_build_ids:
        while (!in.done()) {
            const record r = record::from(in.rest());
            add_build_id(*this, r);
            in.skip(sizeof(perf_event_header) + r.body.size());
        }
        break;
    case feature_host:
        machine.host = counted_string(in);
        break;
    case feature_release:
        machine.kernel_release = counted_string(in);
        break;
    case feature_architecture:
        machine.architecture = counted_string(in);
        break;
    case feature_cpus:
        machine.cpu_count = in.get<u32>();
        break;
    case feature_cpu_name:
        machine.cpu_name = counted_string(in);
        break;
    case feature_command_line:
        is_one_part = asks_to_switch_output(in);
        break;
    case feature_event_names:
        add_event_names(*this, in);
        break;
    case feature_clock: {
        const u64 wall = in.skip(8).get<u64>();
        wall_offset = static_cast<i64>(wall - in.get<u64>());
        break;
    }
    case feature_hardware_trace:
        refuse_hardware_trace();
    case feature_directory:
        has_data_files = true;
        break;
    default: // the machine's topology, caches and the like
        break;
    }
}

void perf_header::add_record(const record& r)
{
    byte_reader in(r.body);
    switch (r.type) {
    case perf_format::attr: {
        const u32 stated = byte_reader(r.body).skip(4).get<u32>();
        const byte_reader attr = in.part(stated != 0 ? stated : PERF_ATTR_SIZE_VER0);
        return add_event(attr, in.rest());
    }
    case perf_format::feature: {
        const u64 number = in.get<u64>();
        return add_feature(number, in.rest());
    }
    case perf_format::build_id:
        return add_build_id(*this, r);
    case perf_format::event_update:
        return update_event(*this, in);
    case perf_format::trace_info:
    case perf_format::trace:
        refuse_hardware_trace();
    case perf_format::stat_config:
        refuse_counts();
    default:
        return;
    }
}

std::optional<u32> perf_header::event_of(const record& r) const
{
    if (events.empty())
        fail("it is damaged: it describes no events");
    const auto id = events.size() > 1 ? event_id_of(r, events[0].layout) : std::nullopt;
    if (!id)
        return 0;
    const auto known = event_of_id.find(*id);
    return known != event_of_id.end() ? std::optional(known->second) : std::nullopt;
}

u64 perf_header::time_of(const record& r) const
{
    if (r.type >= perf_format::attr)
        return 0;
    const u64 time = op::time_of(r, writer_of(r).layout);
    return time == UINT64_MAX ? 0 : time;
}

bool perf_header::has_backward_rings() const
{
    return std::any_of(events.begin(), events.end(), [](auto& e) { return e.attr.write_backward != 0; });
}

} // namespace op
