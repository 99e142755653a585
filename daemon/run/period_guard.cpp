#include "daemon/run/period_guard.h"

namespace op {

void period_guard::note(const record& r)
{
    if (r.type == PERF_RECORD_FORK)
        note_start(parse_task(r));
    else if (r.type == PERF_RECORD_EXIT)
        note_end(parse_task(r).tid);
}

void period_guard::note_start(const task_record& task)
{
    constexpr size_t most_tasks = 65536; // for when EXIT records are lost
    if (tasks_.size() >= most_tasks)
        tasks_.clear();
    tasks_[task.tid] = {.creator = task.parent_tid};

    constexpr u32 ended_children_before_guarding = 16;
    const bool starts_short_tasks = tasks_[task.parent_tid].ended_children >= ended_children_before_guarding;
    if (starts_short_tasks && !guards_.contains(task.parent_tid))
        guard(task.parent_tid);
}

void period_guard::note_end(i32 thread)
{
    guards_.erase(thread);
    const auto ended = tasks_.extract(thread);
    if (!ended)
        return;
    if (const auto creator = tasks_.find(ended.mapped().creator); creator != tasks_.end())
        ++creator->second.ended_children;
}

/// Where this fails, job_account still tells of the time that went unsampled.
void period_guard::guard(i32 thread)
{
    const bool has_room = guards_.size() + source_.events().size() <= most_descriptors_;
    if (!has_room)
        return;
    tasks_[thread].ended_children = 0; // so that a refusal is not met again at every child
    for (unique_fd& event : source_.open_uninherited_events(thread))
        guards_.emplace(thread, std::move(event));
}

} // namespace op
