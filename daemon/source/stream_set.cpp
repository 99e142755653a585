#include "daemon/source/stream_set.h"

#include "daemon/source/negotiate.h"
#include "daemon/source/stream_attr.h"
#include "daemon/system/threads.h"

#include <algorithm>

#include <fcntl.h>

namespace op {

stream_set::stream_set(sampling_plan plan, pmu_map pmus) : plan_(std::move(plan)), pmus_(std::move(pmus))
{
    if (!plan_.cgroup_path.empty()) {
        cgroup_folder_ = unique_fd(open(plan_.cgroup_path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
        if (!cgroup_folder_)
            fail_errno("cannot open the cgroup", plan_.cgroup_path);
    }
    check_targets();
    sees_all_tasks_ = plan_.pids.empty() || may_sample_whole_cpus();
    constexpr size_t most_events_to_pause = 1024;
    const auto copies_at_switches = [](const encoded_event& one) {
        return one.role == stream_role::wait_stacks;
    };
    if (std::ranges::any_of(plan_.events, copies_at_switches))
        has_few_threads_ = followed_threads().size() * present_cpus(system()).size() <= most_events_to_pause;

    constexpr unsigned most_halvings = 12;
    while (!open_all()) {
        if (ring_halvings_ == most_halvings)
            fail("cannot map the ring buffers: the limit on locked memory is used up; raise ulimit -l or "
                 "kernel.perf_event_mlock_kb");
        ++ring_halvings_;
    }
    poller_.check_for_spare_descriptor();
    check_that_every_event_is_open();
    index_rings();
}

void stream_set::check_targets() const
{
    for (const i32 pid : plan_.pids)
        if (!path_exists(system().task_path(pid, "task")))
            fail("there is no process {}; check the pid", pid);
    const cpu_list present = present_cpus(system());
    for (const i32 cpu : plan_.cpus)
        if (!has_cpu(present, cpu))
            fail("there is no CPU {}; this machine's highest is {}", cpu, present.back());
}

bool stream_set::may_sample_whole_cpus() const
{
    perf_event_attr attr = side_band_attr({});
    const event_target some_cpu{event_target::every_task, online_cpus(system()).front()};
    return bool(negotiate(system().perf(), attr, some_cpu));
}

bool stream_set::follows_tasks(u32 event) const
{
    if (plan_.pids.empty())
        return false;
    if (event == side_band)
        return !sees_all_tasks_;
    const encoded_event& sampled = plan_.events[event];
    if (sampled.is_probe()) // an inherited probe makes its target's fork() fail
        return false;
    if (sampled.role == stream_role::kernel_trace || sampled.role == stream_role::none)
        return false;
    if (sampled.role == stream_role::switches)
        return !sees_all_tasks_;
    // On whole CPUs, other processes would pay for copies of their stacks too.
    if (sampled.role == stream_role::wait_stacks)
        return !sees_all_tasks_ || has_few_threads_;
    // With a sample for each occurrence, a new thread has no unfinished period to lose, while the samples of
    // all other tasks would flood the rings.
    return !sees_all_tasks_ || sampled.samples_every_occurrence();
}

bool stream_set::any_event_follows_tasks() const
{
    for (u32 event = 0; event < plan_.events.size(); ++event)
        if (follows_tasks(event))
            return true;
    return follows_tasks(side_band);
}

std::vector<i32> stream_set::followed_threads() const
{
    return list_threads(plan_.with_children ? with_descendants(plan_.pids, system()) : plan_.pids, system());
}

/// Closes all streams, and opens them anew. False if the rings do not fit in the limit on locked memory.
bool stream_set::open_all()
{
    streams_.clear();
    accepted_requests_.clear();
    poller_.forget_events();
    const bool follows_any = any_event_follows_tasks();
    std::vector<i32> threads = follows_any ? followed_threads() : std::vector<i32>();
    // A task's event may be opened on an offline CPU, and then works when that CPU comes online.
    for (const i32 cpu : follows_any ? present_cpus(system()) : online_cpus(system()))
        if (!open_cpu(cpu, threads))
            return false;

    // A thread that started meanwhile has inherited only the events that its parent had by then. Each round
    // is far shorter than the one before, so soon there is no new thread whose parent lacked any.
    constexpr int most_rounds = 8;
    for (int round = 0; follows_any && round < most_rounds; ++round) {
        std::vector<i32> threads_now = followed_threads(), late;
        std::ranges::set_difference(threads_now, threads, std::back_inserter(late));
        if (late.empty())
            break;
        add_threads(late);
        may_have_duplicates_ = true;
        threads = std::move(threads_now);
    }
    return true;
}

/// False if a ring cannot be mapped.
bool stream_set::open_cpu(i32 cpu, const std::vector<i32>& threads)
{
    if (plan_.samples_cpu(cpu)) {
        for (u32 event = 0; event < plan_.events.size(); ++event)
            if (!open_stream(event, cpu, threads))
                return false;
    }
    // Every CPU needs the side band: a task that is sampled on one may map its code on another.
    return open_stream(side_band, cpu, threads);
}

void stream_set::check_that_every_event_is_open() const
{
    for (u32 event = 0; event < plan_.events.size(); ++event) {
        const auto is_its_stream = [&](const event_stream& stream) { return stream.event == event; };
        const bool needs_none = plan_.events[event].role == stream_role::none;
        if (needs_none || std::any_of(streams_.begin(), streams_.end(), is_its_stream))
            continue;
        if (refusals_.contains(event))
            fail("cannot sample {}: {}", plan_.events[event].described.name, refusals_.at(event));
        fail("there is nothing to sample: the process has ended or the CPUs are offline; choose others");
    }
}

/// The side band goes first, so that a mapping is passed on before a sample with the same time.
void stream_set::index_rings()
{
    std::stable_partition(streams_.begin(), streams_.end(), std::mem_fn(&event_stream::is_side_band));
    rings_.clear();
    for (const event_stream& stream : streams_)
        rings_.push_back(&stream.records());
}

const event_stream* stream_set::find(u32 event, i32 cpu) const
{
    for (const event_stream& stream : streams_)
        if (stream.event == event && stream.cpu == cpu)
            return &stream;
    return nullptr;
}

strings stream_set::gaps() const
{
    strings sentences;
    for (u32 event = 0; event < plan_.events.size(); ++event) {
        const encoded_event& sampled = plan_.events[event];
        if (!sampled.needs_pmu())
            continue;
        cpu_list lacking;
        for (const i32 cpu : online_cpus(system())) {
            const bool should_have_it = plan_.samples_cpu(cpu) && find(side_band, cpu);
            if (should_have_it && !find(event, cpu))
                lacking.push_back(cpu);
        }
        if (!lacking.empty())
            sentences.push_back(strf("{} is not sampled on {}: {}", sampled.described.name,
                                     name_cpus(lacking), pmus_.explain_gap(sampled)));
    }
    return sentences;
}

void stream_set::enable_stream(const event_stream& stream, bool on) const
{
    // A thread that is being created copies its parent's state first, and joins the event's children only
    // after the kernel has gone through those. The next round reaches it, and any that it has passed that on
    // to.
    constexpr int rounds_for_inherited_events = 3;
    for (int left = follows_tasks(stream.event) ? rounds_for_inherited_events : 1; left != 0; --left)
        for (const unique_fd& descriptor : stream.in_use())
            system().perf().enable(descriptor.get(), on);
}

void stream_set::enable(bool on)
{
    enabled_ = on;
    copies_wait_stacks_ = true;
    for (const event_stream& stream : streams_) {
        const bool is_enabled_by_exec = on && plan_.starts_at_exec && follows_tasks(stream.event);
        if (!stream.is_side_band() && !is_enabled_by_exec)
            enable_stream(stream, on);
    }
}

void stream_set::copy_wait_stacks(bool on)
{
    if (!enabled_ || std::exchange(copies_wait_stacks_, on) == on)
        return;
    for (const event_stream& stream : streams_)
        if (stream.role == stream_role::wait_stacks)
            enable_stream(stream, on);
}

} // namespace op
