#include "daemon/import/perf_file.h"

namespace op {
namespace {

enum : u64 {
    feature_build_ids = 2,
    feature_host = 3,
    feature_release = 4,
    feature_architecture = 6,
    feature_cpus = 7,
    feature_cpu_name = 8,
    feature_event_names = 12,
    feature_hardware_trace = 18,
    feature_sample_times = 21,
    feature_directory = 24,
    feature_clock = 29
};

std::string counted_string(byte_reader& in)
{
    return std::string(in.part(in.get<u32>()).c_string());
}

} // namespace

void refuse_hardware_trace()
{
    fail("it holds a hardware trace (Intel PT, CoreSight or SPE), which is not supported; turn that into "
         "samples with perf inject --itrace --strip");
}

void perf_header::add_event(byte_reader attr, std::string_view ids)
{
    constexpr size_t most_recorded_events = 1024;
    if (events.size() >= most_recorded_events)
        fail("it has more than the limit of {} events", most_recorded_events);
    recorded_event& added = events.emplace_back();
    std::memcpy(&added.attr, attr.rest().data(), std::min(attr.left(), sizeof added.attr));
    added.layout = record_layout::of(added.attr);
    for (byte_reader in(ids); in.left() >= 8;)
        event_of_id[in.get<u64>()] = static_cast<u32>(events.size() - 1);
}

void perf_header::add_build_id(const record& r)
{
    constexpr u16 has_size = 1 << 15;
    byte_reader in(r.body);
    const std::string_view id = in.skip(4).take(24);
    build_ids[std::string(in.c_string())] =
        id.substr(0, (r.misc & has_size) != 0 ? std::min<size_t>(static_cast<u8>(id[20]), 20) : 20);
}

void perf_header::add_feature(u64 number, std::string_view bytes)
{
    byte_reader in(bytes);
    switch (bytes.empty() ? 0 : number) {
    case feature_build_ids:
        while (!in.done()) {
            const record r = record::from(in.rest());
            add_build_id(r);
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
    case feature_event_names: {
        const u32 count = in.get<u32>(), attr_size = in.get<u32>();
        for (size_t i = 0; i < std::min<size_t>(count, events.size()); ++i) {
            const u32 ids = in.skip(attr_size).get<u32>();
            events[i].name = counted_string(in);
            in.take_array(ids, 8);
        }
        break;
    }
    case feature_sample_times:
        last_time = in.skip(8).get<u64>();
        break;
    case feature_clock: {
        const u64 wall = in.skip(8).get<u64>();
        wall_offset = static_cast<i64>(wall - in.get<u64>());
        break;
    }
    case feature_hardware_trace:
        refuse_hardware_trace();
    case feature_directory:
        fail("it was recorded with --threads, whose folder form is not supported; record without that flag");
    default:
        break;
    }
}

} // namespace op
