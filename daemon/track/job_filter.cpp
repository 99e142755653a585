#include "daemon/track/job_filter.h"

#include "libutil++/proc/maps.h"
#include "libutil++/proc/task_stat.h"

namespace op {

job_filter::job_filter(system_view system, process_table& processes, const std::vector<i32>& pids,
                       bool starts_at_exec)
    : system_(std::move(system)), processes_(processes), started_(wall_now() - boot_time())
{
    if (starts_at_exec) {
        held_ = pids.at(0);
        return;
    }
    for (const i32 id : pids) {
        const std::optional<task_stat> now = parse_task_stat(system_.task_text(id, "stat"));
        const bool has_ended = !now || (now->state == 'Z' && now->threads <= 1);
        if (has_ended)
            continue;
        // A thread's id stands for its process.
        const std::string status = system_.task_text(id, "status");
        processes_.scan(static_cast<i32>(parse_number(find_field(status, "Tgid")).value_or(id)));
    }
    if (processes_.size() == 0)
        fail("there is nothing to sample: the process has ended; choose another");
}

void job_filter::on_gap()
{
    has_gaps_ = true;
    strangers_.clear();
}

bool job_filter::is_missed_member(i32 pid)
{
    constexpr size_t most_strangers = 65536, most_generations = 256;
    constexpr i64 clock_tick = 10 * millisecond;
    if (!has_gaps_ || pid <= 0 || strangers_.contains(pid))
        return false;
    if (pid == held_) { // the record of its exec was lost
        held_.reset();
        return true;
    }
    i32 ancestor = pid;
    for (size_t generation = 0; generation < most_generations; ++generation) {
        const std::optional<task_stat> now = parse_task_stat(system_.task_text(ancestor, "stat"));
        const bool started_during_recording = now && now->start_time >= started_ - clock_tick;
        if (!started_during_recording)
            break;
        ancestor = now->parent;
        if (processes_.find(ancestor) || ancestor == held_)
            return true;
    }
    if (strangers_.size() >= most_strangers)
        strangers_.clear();
    strangers_.insert(pid);
    return false;
}

bool job_filter::admits_fork(i32 pid, i32 parent)
{
    strangers_.erase(pid);
    if (is_member(parent))
        return true;
    processes_.forget(pid); // a member that has just ended may have had this pid
    return false;
}

bool job_filter::admits(const record& r)
{
    switch (r.type) {
    case PERF_RECORD_FORK: {
        const task_record child = parse_task(r);
        return child.is_main_thread() ? admits_fork(child.pid, child.parent_pid) : is_member(child.pid);
    }
    case PERF_RECORD_COMM: {
        const i32 pid = parse_name(r).pid;
        if (pid != held_)
            return is_member(pid);
        held_.reset();
        return true;
    }
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return is_member(parse_mapping(r).pid);
    case PERF_RECORD_EXIT:
        return is_member(parse_task(r).pid);
    default:
        return true;
    }
}

} // namespace op
