// Which threads a wait_counter times, and how it follows them.
#include "daemon/count/wait_counter.h"

#include "daemon/track/cgroups.h"

namespace op {
namespace {

/// The waker of a piece that ends with its interval.
constexpr std::string_view still_waiting = "[still waiting]";

} // namespace

wait_counter::wait_counter(const trace_plan& plan, const counting_stages& stages)
    : plan_(plan), stages_(stages),
      sleeping_stacks_(stages.system, stages.machine, stages.kernel, stages.user),
      cgroup_mount_(plan.cgroup_folder.empty() ? "" : perf_cgroup_mount(stages.system))
{
    make_stackless_images();
}

wait_counter::timed_thread* wait_counter::find(i32 tid)
{
    const auto found = threads_.find(tid);
    return found == threads_.end() ? nullptr : &found->second;
}

wait_counter::timed_thread* wait_counter::find_by_kernel_tid(i32 kernel_tid)
{
    if (plan_.has_kernels_thread_ids)
        return find(kernel_tid);
    const auto found = tids_by_kernel_tid_.find(kernel_tid);
    return found == tids_by_kernel_tid_.end() ? nullptr : find(found->second);
}

bool wait_counter::is_in_chosen_cgroup(i32 tid) const
{
    if (plan_.cgroup_folder.empty())
        return true;
    const std::string chosen = plan_.cgroup_folder + (plan_.cgroup_folder.ends_with('/') ? "" : "/");
    return (cgroup_mount_ + cgroup_of_task(stages_.system, tid) + "/").starts_with(chosen);
}

/// Null for a thread outside the job, for ours, and for one that has exited. With --cgroup, looking a thread
/// up at each switch would cost too much, so it is added only if it `is_known_member`.
wait_counter::timed_thread* wait_counter::find_or_add(i32 pid, i32 tid, u64 time, bool is_known_member)
{
    if (timed_thread* known = find(tid))
        return known;
    if (!is_timing_ || pid == own_pid_ || !(is_known_member || plan_.cgroup_folder.empty()))
        return nullptr;
    const process* owner = stages_.processes.find(pid);
    if (!owner || !owner->threads.contains(tid))
        return nullptr;
    return &threads_.emplace(tid, timed_thread{pid, tid, thread_clock(time), stack_gap::before_recording})
                .first->second;
}

void wait_counter::forget(i32 tid)
{
    if (const timed_thread* thread = find(tid))
        tids_by_kernel_tid_.erase(thread->kernel_tid);
    threads_.erase(tid);
}

void wait_counter::start(u64 time)
{
    is_timing_ = true;
    stages_.processes.for_each([&](const process& owner) {
        for (const auto& [tid, name] : owner.threads)
            if (timed_thread* thread = find_or_add(owner.pid, tid, time, is_in_chosen_cgroup(tid)))
                queue_for_seeking(*thread);
    });
    seek_first_states();
}

void wait_counter::cut(u64 time, bool stops)
{
    is_timing_ = is_timing_ && !stops;
    std::vector<i32> gone;
    for (auto& [tid, thread] : threads_) {
        const process* owner = stages_.processes.find(thread.pid);
        const bool has_ended_unseen = !owner || !owner->threads.contains(tid);
        if (!has_ended_unseen) {
            const bool awaits_waker = plan_.tracepoints.scheduler && !thread.clock.is_runnable();
            count(thread, thread.clock.cut(time), time, awaits_waker ? still_waiting : "");
        }
        if (stops || has_ended_unseen || !is_in_chosen_cgroup(tid))
            gone.push_back(tid);
    }
    for (const i32 tid : gone)
        forget(tid);
}

void wait_counter::lose_track(u64 start, u64 end)
{
    for (auto& [tid, thread] : threads_) {
        if (thread.clock.since() < start)
            count(thread, thread.clock.cut(start), start);
        count(thread, thread.clock.lose_track(end), end);
        thread.stack.clear();
        thread.why_no_stack = stack_gap::overload;
        queue_for_seeking(thread);
    }
}

/// A ring that has overflowed since the start of the last pass was over half full then, or is so now.
void wait_counter::begin_pass(double highest_fill)
{
    const bool were_half_full_before = std::exchange(were_rings_half_full_, highest_fill >= 0.5);
    may_have_lost_switches_ = were_half_full_before || were_rings_half_full_;
}

/// For a thread that turns out to be running. A tracepoint may be withheld without a LOST record, as when
/// another tool's BPF program filters it. The thread has then had just the one wait, which ended about a
/// sampling period ago at most.
void wait_counter::make_up_for_withheld_entry(timed_thread& thread, u64 time)
{
    if (thread.clock.is_waiting() && plan_.tracepoints.scheduler && !may_have_lost_switches_)
        enter(thread, time);
}

void wait_counter::on_fork(const task_record& child, u64 time)
{
    forget(child.tid);
    const bool has_timed_parent = find(child.parent_tid) != nullptr;
    if (timed_thread* thread = find_or_add(child.pid, child.tid, time, has_timed_parent)) {
        thread->clock.leave(time, wait_kind::runnable);
        thread->why_no_stack = stack_gap::before_first_turn;
    }
}

void wait_counter::on_exit(const task_record& ended)
{
    forget(ended.tid);
}

void wait_counter::on_leave(const sample_record& switched, i32 kernel_tid, wait_kind kind)
{
    latest_time_ = std::max(latest_time_, switched.time);
    timed_thread* thread = find_or_add(switched.pid, switched.tid, switched.time, /*is_known_member=*/false);
    if (!thread)
        return;
    if (!plan_.has_kernels_thread_ids && std::exchange(thread->kernel_tid, kernel_tid) != kernel_tid)
        tids_by_kernel_tid_[kernel_tid] = thread->tid;
    make_up_for_withheld_entry(*thread, switched.time);
    const bool has_stack_of_this_wait = thread->clock.is_running();
    count(*thread, thread->clock.leave(switched.time, kind), switched.time);
    if (!has_stack_of_this_wait)
        thread->stack.clear();
    thread->cpu = switched.cpu;
    thread->cgroup = switched.cgroup;
    thread->why_no_stack = plan_.gets_stacks_at_switches ? stack_gap::overload : stack_gap::plain_user;
    queue_for_seeking(*thread);
}

void wait_counter::on_wake(i32 kernel_tid, u64 time, std::string_view waker)
{
    latest_time_ = std::max(latest_time_, time);
    if (timed_thread* thread = find_by_kernel_tid(kernel_tid))
        count(*thread, thread->clock.wake(time), time, waker);
}

void wait_counter::enter(timed_thread& thread, u64 time)
{
    latest_time_ = std::max(latest_time_, time);
    count(thread, thread.clock.enter(time), time);
    thread.stack.clear();
}

void wait_counter::on_enter(i32 kernel_tid, u64 time)
{
    if (timed_thread* thread = find_by_kernel_tid(kernel_tid))
        enter(*thread, time);
}

void wait_counter::on_switch_in(i32 tid, u64 time)
{
    timed_thread* thread = find(tid);
    const bool is_repetition = thread && thread->clock.is_running() && plan_.tracepoints.scheduler;
    if (thread && !is_repetition)
        enter(*thread, time);
}

void wait_counter::on_stack(const sample_record& sample, const process& owner,
                            std::span<const code_place> frames, stack_end end)
{
    // With --cgroup, the kernel gives stacks only of that cgroup's threads.
    timed_thread* thread = find_or_add(sample.pid, sample.tid, sample.time, /*is_known_member=*/true);
    if (!thread)
        return;
    thread->clock.note_cpu_time(sample.time, 0); // a thread in no phase turns out to be running
    thread->stack.assign(frames, end, owner, /*seen=*/0);
}

u32 wait_counter::on_cpu_sample(const sample_record& sample, const event& clock)
{
    latest_time_ = std::max(latest_time_, sample.time);
    timed_thread* thread = find_or_add(sample.pid, sample.tid, sample.time, /*is_known_member=*/true);
    if (!thread)
        return 1;
    make_up_for_withheld_entry(*thread, sample.time);
    thread->stack.clear(); // it runs, so any stack is that of an earlier or a later wait
    const bool samples_all_running_time = clock.kernel && clock.user && !clock.weighted;
    if (samples_all_running_time)
        return thread->clock.note_balanced_sample(sample.time, clock.count);
    thread->clock.note_cpu_time(sample.time, clock.count);
    return 1;
}

} // namespace op
