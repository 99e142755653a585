#include "daemon/source/records.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

namespace op {
namespace {

u64 words_in(u64 mask)
{
    u64 bytes = 0; // a loop, since masks have few bits, and std::popcount is a call on baseline CPUs
    for (; mask != 0; mask &= mask - 1)
        bytes += 8;
    return bytes;
}

/// The word that stands `after` bytes before the end of a record's trailer.
u64 trailer_word(const record& r, u64 after)
{
    if (r.body.size() < after + 8)
        fail("a record is too short for its trailer");
    return native_reader(r.body).skip(r.body.size() - after - 8).get<u64>();
}

/// PERF_SAMPLE_BRANCH_COUNTERS, of Linux 6.8.
constexpr u64 branch_sample_counters = 1U << 19;

u64 size_of_read_times(u64 format)
{
    return words_in(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

std::string_view take_readings(byte_reader& in, u64 format)
{
    const std::string_view start = in.rest();
    const u64 each = 8 + words_in(format & (PERF_FORMAT_ID | read_format_lost));
    const u64 count = (format & PERF_FORMAT_GROUP) != 0 ? in.get<u64>() : 1;
    in.skip(size_of_read_times(format)).take_array(count, each);
    return start.substr(0, start.size() - in.left());
}

std::string_view take_branches(byte_reader& in, u64 branch_sample_type)
{
    const u64 count = in.get<u64>();
    in.skip(words_in(branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX));
    const std::string_view branches = in.take_array(count, 24);
    if ((branch_sample_type & branch_sample_counters) != 0)
        in.take_array(count, 8);
    return branches;
}

void parse_user_state(byte_reader& in, const record_layout& layout, sample_record& s)
{
    if ((layout.sample_type & PERF_SAMPLE_REGS_USER) != 0 &&
        (s.register_abi = in.get<u64>()) != PERF_SAMPLE_REGS_ABI_NONE)
        s.registers = in.take(8 * static_cast<u64>(std::popcount(layout.user_registers)));
    if ((layout.sample_type & PERF_SAMPLE_STACK_USER) == 0)
        return;
    if (const std::string_view room = in.take(in.get<u64>()); !room.empty()) {
        s.stack = byte_reader(room).take(in.get<u64>());
        s.stack_is_full = s.stack.size() == room.size();
    }
}

} // namespace

record_layout record_layout::of(const perf_event_attr& attr)
{
    return {attr.sample_type,
            attr.read_format,
            attr.branch_sample_type,
            attr.sample_regs_user,
            attr.sample_id_all != 0,
            attr.comm_exec != 0,
            attr.use_clockid != 0 && attr.clockid == CLOCK_MONOTONIC,
            attr.sample_regs_intr,
            attr.sample_max_stack};
}

record record::from(std::string_view bytes)
{
    byte_reader in = native_reader(bytes);
    record r;
    r.type = in.get<u32>();
    r.misc = in.get<u16>();
    const u16 size = in.get<u16>();
    if (size < sizeof(perf_event_header))
        fail("a record is shorter than its header");
    r.body = in.take(size - sizeof(perf_event_header));
    return r;
}

u64 bytes_before_time(const record_layout& layout)
{
    return words_in(layout.sample_type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID));
}

u64 time_of(const record& r, const record_layout& layout)
{
    const u64 type = layout.sample_type;
    if ((type & PERF_SAMPLE_TIME) == 0)
        return 0;
    if (r.type == PERF_RECORD_SAMPLE)
        return native_reader(r.body).skip(bytes_before_time(layout)).get<u64>();
    return layout.sample_id_all ? trailer_word(r, words_in(type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                                                                   PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)))
                                : 0;
}

std::optional<u64> event_id_of(const record& r, const record_layout& layout)
{
    const u64 type = layout.sample_type;
    const bool first = (type & PERF_SAMPLE_IDENTIFIER) != 0;
    if (!first && (type & PERF_SAMPLE_ID) == 0)
        return std::nullopt;
    if (r.type == PERF_RECORD_SAMPLE)
        return native_reader(r.body)
            .skip(first ? 0
                        : words_in(type &
                                   (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)))
            .get<u64>();
    if (!layout.sample_id_all)
        return std::nullopt;
    return trailer_word(r, first ? 0 : words_in(type & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)));
}

sample_record parse_sample(const record& r, const record_layout& layout)
{
    const auto has = [&](u64 field) { return (layout.sample_type & field) != 0; };
    const auto size_of_fields = [&](u64 fields) { return words_in(layout.sample_type & fields); };
    sample_record s;
    byte_reader in = native_reader(r.body);
    in.skip(size_of_fields(PERF_SAMPLE_IDENTIFIER));
    if (has(PERF_SAMPLE_IP))
        s.ip = runtime_address(in.get<u64>());
    if (has(PERF_SAMPLE_TID)) {
        s.pid = in.get<i32>();
        s.tid = in.get<i32>();
    }
    if (has(PERF_SAMPLE_TIME))
        s.time = in.get<u64>();
    if (has(PERF_SAMPLE_ADDR))
        s.data_address = in.get<u64>();
    in.skip(size_of_fields(PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
    if (has(PERF_SAMPLE_CPU))
        s.cpu = in.part(8).get<i32>();
    if (has(PERF_SAMPLE_PERIOD))
        s.period = in.get<u64>();
    if (has(PERF_SAMPLE_READ))
        s.readings = take_readings(in, layout.read_format);
    if (has(PERF_SAMPLE_CALLCHAIN))
        s.call_chain = in.take_array(in.get<u64>(), 8);
    if (has(PERF_SAMPLE_RAW))
        s.raw = in.take(in.get<u32>());
    if (has(PERF_SAMPLE_BRANCH_STACK))
        s.branches = take_branches(in, layout.branch_sample_type);
    parse_user_state(in, layout, s);
    if (!has(PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_CGROUP))
        return s;
    in.skip(size_of_fields(PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC |
                           PERF_SAMPLE_TRANSACTION));
    if (has(PERF_SAMPLE_REGS_INTR) && in.get<u64>() != PERF_SAMPLE_REGS_ABI_NONE)
        s.interrupt_registers = in.take(words_in(layout.interrupt_registers));
    if (has(PERF_SAMPLE_CGROUP))
        s.cgroup = in.skip(size_of_fields(PERF_SAMPLE_PHYS_ADDR)).get<u64>();
    return s;
}

std::vector<counter_reading> parse_readings(const sample_record& s, const record_layout& layout)
{
    const u64 format = layout.read_format;
    const bool is_group = (format & PERF_FORMAT_GROUP) != 0;
    byte_reader in = native_reader(s.readings);
    // A group has its size and times before all values; a lone counter has its times after its value.
    if (is_group && !in.done())
        in.skip(8 + size_of_read_times(format));
    std::vector<counter_reading> readings;
    while (!in.done()) {
        counter_reading& one = readings.emplace_back();
        one.value = in.get<u64>();
        if (!is_group)
            in.skip(size_of_read_times(format));
        if ((format & PERF_FORMAT_ID) != 0)
            one.id = in.get<u64>();
        in.skip(words_in(format & read_format_lost));
    }
    return readings;
}

mapping_record parse_mapping(const record& r)
{
    byte_reader in = native_reader(r.body);
    mapping_record m;
    m.pid = in.get<i32>();
    m.tid = in.get<i32>();
    m.start = runtime_address(in.get<u64>());
    m.end = m.start + std::min(in.get<u64>(), ~m.start.value);
    m.offset = file_offset(in.get<u64>());
    m.executable = (r.misc & PERF_RECORD_MISC_MMAP_DATA) == 0;
    if (r.type == PERF_RECORD_MMAP2) {
        byte_reader file = in.part(24);
        if ((r.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) != 0) {
            m.build_id = file.take(std::min<u8>(file.part(4).get<u8>(), 20));
        } else {
            const u32 high = file.get<u32>();
            m.device = makedev(high, file.get<u32>());
            m.inode = file.get<u64>();
        }
        in.skip(8); // protection and flags
    }
    m.name = in.c_string();
    return m;
}

task_record parse_task(const record& r)
{
    byte_reader in = native_reader(r.body);
    task_record task;
    task.pid = in.get<i32>();
    task.parent_pid = in.get<i32>();
    task.tid = in.get<i32>();
    task.parent_tid = in.get<i32>();
    return task;
}

name_record parse_name(const record& r)
{
    byte_reader in = native_reader(r.body);
    name_record named;
    named.pid = in.get<i32>();
    named.tid = in.get<i32>();
    named.name = in.c_string();
    named.is_exec = (r.misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
    return named;
}

ksymbol_record parse_ksymbol(const record& r)
{
    byte_reader in = native_reader(r.body);
    ksymbol_record symbol;
    symbol.address = in.get<u64>();
    symbol.size = in.get<u32>();
    in.skip(sizeof(u16)); // the kind of code
    const u16 flags = in.get<u16>();
    symbol.is_removal = (flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) != 0;
    symbol.name = in.c_string();
    return symbol;
}

cgroup_record parse_cgroup(const record& r)
{
    byte_reader in = native_reader(r.body);
    cgroup_record cgroup;
    cgroup.id = in.get<u64>();
    cgroup.path = in.c_string();
    return cgroup;
}

u64 parse_lost_count(const record& r)
{
    byte_reader in = native_reader(r.body);
    if (r.type == PERF_RECORD_LOST)
        in.skip(sizeof(u64)); // the event's id
    return in.get<u64>();
}

} // namespace op
