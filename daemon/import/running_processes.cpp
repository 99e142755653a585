#include "daemon/import/running_processes.h"

#include "daemon/import/perf_format.h"
#include "libutil++/elf/build_id.h"

#include <climits>

#include <sys/mman.h>
#include <sys/sysmacros.h>

namespace op {
namespace {

/// A record that ends in a name. The zeros after it end the name, and are long enough to be the sample_id
/// trailer of any event: they stand for no time and no id.
std::string synthesized_record(u32 type, u16 misc, byte_writer fields, std::string_view name)
{
    constexpr size_t longest_trailer = 6 * sizeof(u64);
    fields.raw(name.substr(0, PATH_MAX)).raw(std::string(1 + longest_trailer, '\0'));
    return perf_format::make_record(type, misc, fields.data);
}

std::string comm_record_for(i32 pid, i32 tid, std::string_view name, bool is_exec)
{
    const u16 misc = is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0;
    return synthesized_record(PERF_RECORD_COMM, misc, byte_writer().put(pid).put(tid), name);
}

} // namespace

bool running_processes::follows(const record& candidate)
{
    const u32 type = candidate.type;
    return type == PERF_RECORD_COMM || type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT ||
           type == record_cgroup || perf_format::is_user_mapping(candidate);
}

void running_processes::add(const record& next)
{
    if (next.type == PERF_RECORD_COMM) {
        add_name(parse_name(next));
    } else if (next.type == PERF_RECORD_FORK) {
        // A synthesized fork hands nothing down: the task's own COMM and mappings follow it.
        const bool is_synthesized = (next.misc & misc_fork_exec) != 0;
        if (!is_synthesized)
            add_fork(parse_task(next));
    } else if (next.type == PERF_RECORD_EXIT) {
        add_exit(parse_task(next));
    } else if (perf_format::is_user_mapping(next)) {
        add_mapping(parse_mapping(next));
    } else if (next.type == record_cgroup) {
        const cgroup_record created = parse_cgroup(next);
        cgroup_paths_[created.id] = created.path;
    }
}

void running_processes::add_name(const name_record& named)
{
    if (named.is_exec)
        processes_[named.pid] = {.began_with_exec = true};
    processes_[named.pid].thread_names[named.tid] = named.name;
}

void running_processes::add_fork(const task_record& task)
{
    const running_process& parent = processes_[task.parent_pid];
    const auto forking_thread = parent.thread_names.find(task.parent_tid);
    const std::string name = forking_thread != parent.thread_names.end() ? forking_thread->second : "";
    const bool is_new_process = task.pid != task.parent_pid;
    if (is_new_process)
        processes_[task.pid] = {{}, parent.code, parent.first_mapping, parent.began_with_exec};
    processes_[task.pid].thread_names[task.tid] = name;
}

void running_processes::add_exit(const task_record& task)
{
    std::map<i32, std::string>& thread_names = processes_[task.pid].thread_names;
    thread_names.erase(task.tid);
    if (thread_names.empty())
        processes_.erase(task.pid);
}

void running_processes::add_mapping(const mapping_record& mapping)
{
    if (!mapping.executable)
        return;
    // A later part's header lists the build-id of whatever file has this path by then, or none.
    const mapped_code code{std::string(mapping.name), mapping.start.value - mapping.offset.value,
                           mapping.device, mapping.inode, certain_build_id(recording_, mapping)};
    running_process& owner = processes_[mapping.pid];
    owner.code.assign(mapping.start.value, mapping.end.value, code);
    if (!owner.first_mapping)
        owner.first_mapping = {mapping.start.value, mapping.end.value, code};
}

std::string running_processes::mapping_record_for(i32 pid, const code_range& range)
{
    constexpr u64 inode_generation = 0;
    const mapped_code& code = range.value;
    byte_writer fields;
    fields.put(pid).put(pid).put(range.start).put(range.end - range.start).put(range.start - code.bias);
    fields.put<u32>(major(code.device)).put<u32>(minor(code.device)).put(code.inode).put(inode_generation);
    fields.put<u32>(PROT_READ | PROT_EXEC).put<u32>(MAP_PRIVATE);
    const std::string bytes = synthesized_record(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, fields, code.name);
    return record_with_build_id(record::from(bytes), code.build_id);
}

strings running_processes::synthesize_records() const
{
    strings records;
    for (const auto& [id, path] : cgroup_paths_)
        records.push_back(synthesized_record(record_cgroup, 0, byte_writer().put(id), path));
    for (const auto& entry : processes_) {
        const i32 pid = entry.first;
        const running_process& running = entry.second;
        bool is_exec = running.began_with_exec;
        for (const auto& [tid, name] : running.thread_names) {
            records.push_back(comm_record_for(pid, tid, name, is_exec));
            is_exec = false; // a second exec would undo the first
        }
        if (running.first_mapping)
            records.push_back(mapping_record_for(pid, *running.first_mapping));
        running.code.overlapping(0, UINT64_MAX, [&](const code_range& range) {
            records.push_back(mapping_record_for(pid, range));
        });
    }
    return records;
}

std::string record_with_build_id(const record& original, std::string_view build_id)
{
    if (original.type != PERF_RECORD_MMAP2 || build_id.empty())
        return perf_format::make_record(original.type, original.misc, original.body);
    constexpr size_t field_offset = 2 * sizeof(i32) + 3 * sizeof(u64); // after the task and the range
    std::string field = byte_writer().put(static_cast<u32>(build_id.size())).raw(build_id).data;
    field.resize(sizeof(u32) + perf_build_id_size);
    std::string body(original.body);
    body.replace(field_offset, field.size(), field);
    return perf_format::make_record(original.type, original.misc | misc_mmap_build_id, body);
}

} // namespace op
