// The parsers of records.h for all that is not a sample.
#include "daemon/source/records.h"

#include <sys/sysmacros.h>

namespace op {
namespace {

/// An MMAP2 record says which file is mapped in a union: by its build-id, or by its device and inode.
void parse_mapped_file_id(byte_reader& in, u16 misc, mapping_record& mapping)
{
    constexpr u64 union_bytes = 24;
    constexpr u64 padding_after_size = 3;
    constexpr u8 longest_build_id = 20;
    byte_reader file_id = in.part(union_bytes);
    if ((misc & misc_mmap_build_id) != 0) {
        const u8 build_id_size = file_id.get<u8>();
        file_id.skip(padding_after_size);
        mapping.build_id = file_id.take(std::min(build_id_size, longest_build_id));
    } else {
        const u32 device_major = file_id.get<u32>();
        const u32 device_minor = file_id.get<u32>();
        mapping.device = makedev(device_major, device_minor);
        mapping.inode = file_id.get<u64>();
    }
}

} // namespace

mapping_record parse_mapping(const record& r)
{
    byte_reader in = native_reader(r.body);
    mapping_record mapping;
    mapping.pid = in.get<i32>();
    mapping.tid = in.get<i32>();
    mapping.start = runtime_address(in.get<u64>());
    const u64 length = in.get<u64>();
    const u64 room_above_start = UINT64_MAX - mapping.start.value;
    mapping.end = mapping.start + std::min(length, room_above_start);
    mapping.offset = file_offset(in.get<u64>());
    mapping.executable = (r.misc & PERF_RECORD_MISC_MMAP_DATA) == 0;
    if (r.type == PERF_RECORD_MMAP2) {
        parse_mapped_file_id(in, r.misc, mapping);
        in.skip(2 * sizeof(u32)); // the protection and the flags
    }
    mapping.name = in.c_string();
    return mapping;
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
    symbol.is_removal = (flags & ksymbol_unregister) != 0;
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
