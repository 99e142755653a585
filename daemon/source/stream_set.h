#pragma once

#include "daemon/events/pmu_map.h"
#include "daemon/source/ring_poller.h"
#include "daemon/source/ring_size.h"
#include "daemon/source/sample_hook.h"

namespace op {

/// Opens the perf events of a sampling plan, and keeps them open as CPUs come and go. Only the sampler uses
/// it, on the thread that drains the rings.
///
/// There is a stream for each event and CPU, so that no record needs an event id. Each CPU has one more for
/// the side band, so that a flood of samples cannot crowd out the records of mappings and tasks.
///
/// An event that follows a task starts a new period in each new thread, and the kernel takes it away at the
/// exec of a set-ID program. So where the kernel allows it, even chosen processes are sampled by events on
/// whole CPUs, and the caller picks out their records.
class stream_set {
public:
    /// The side band is enabled at once, and the plan's events by enable(). Throws if the kernel refuses.
    stream_set(sampling_plan plan, pmu_map pmus);

    /// Its events are as the kernel accepted them: a plain user's may have lost kernel code.
    const sampling_plan& plan() const { return plan_; }
    const system_view& system() const { return pmus_.system(); }
    /// The side band's streams come first. follow_hotplug() changes the list.
    std::span<event_stream> all() { return streams_; }
    std::span<const event_stream> all() const { return streams_; }
    /// The ring of each of all(), in the same order.
    std::span<ring* const> rings() const { return rings_; }
    /// Null if the event is not open on that CPU.
    const event_stream* find(u32 event, i32 cpu) const;
    ring_poller& poller() { return poller_; }
    const ring_poller& poller() const { return poller_; }

    /// Whether records of every process arrive, and not only those of the chosen ones.
    bool sees_all_tasks() const { return sees_all_tasks_; }
    /// Whether that event is attached to the chosen processes, and not to whole CPUs.
    bool follows_tasks(u32 event) const;
    /// A sentence for each hardware event that some of the sampled CPUs lack.
    strings gaps() const;

    /// Whether some threads may have an event twice; see duplicate_filter.
    bool may_have_duplicates() const { return may_have_duplicates_; }

    /// Gives the hook's stub to the events that new tasks inherit. Call it before such tasks start.
    void prepare_hook();
    bool has_hook() const { return hook_ != nullptr; }
    /// Has every event that suits the hook run it, now and on CPUs that come online. Null, with errno set, if
    /// the kernel refuses.
    sample_hook* hook_all_samples();

    /// For each event that follows tasks and has a period, a copy on that thread which its children do not
    /// inherit, and which is never enabled. Those that the kernel refuses are left out.
    std::vector<unique_fd> open_uninherited_events(i32 thread) const;

    void enable(bool on);
    bool is_enabled() const { return enabled_; }
    /// Pauses or resumes the streams whose role is `wait_stacks`, while sampling is on.
    void copy_wait_stacks(bool on);
    /// Whether resize_copies() has any effect. The events that tasks inherit cannot be exchanged.
    bool can_resize_copies() const;
    /// For the plan's `shortens_copies`. A stream keeps the plan's size if the kernel refuses.
    void resize_copies(u32 size);
    /// Reopens the events of CPUs that have come online. Warns of a CPU where that fails.
    void follow_hotplug();

private:
    // stream_set.cpp: which streams there are.
    void check_targets() const;
    bool may_sample_whole_cpus() const;
    bool any_event_follows_tasks() const;
    std::vector<i32> followed_threads() const;
    bool open_all();
    bool open_cpu(i32 cpu, const std::vector<i32>& threads);
    void check_that_every_event_is_open() const;
    void index_rings();
    void enable_stream(const event_stream& stream, bool on) const;

    // stream_hooking.cpp
    void hook_streams(bool only_inherited);

    // stream_copies.cpp
    unique_fd open_with_copies_of(const event_stream& stream, u32 size);
    void resize_copies_of(event_stream& stream, u32 size);

    // stream_hotplug.cpp
    cpu_list cpus_with_live_events() const;

    // stream_opening.cpp: how one stream is opened.
    struct stream_request {
        u32 event;
        i32 cpu;
        ring_size size;
        perf_event_attr attr;
    };
    std::optional<stream_request> request_for(u32 event, i32 cpu);
    std::vector<event_target> targets_of(u32 event, i32 cpu, const std::vector<i32>& threads) const;
    bool open_stream(u32 event, i32 cpu, const std::vector<i32>& threads);
    bool add_to_stream(event_stream& stream, stream_request& request, const event_target& target);
    void add_further_tracepoints(event_stream& stream, stream_request request);
    void add_threads(const std::vector<i32>& threads);
    unique_fd open_event(stream_request& request, const event_target& target);
    void handle_refusal(const stream_request& request, const event_target& target, int refusal);
    void reduce_skid(stream_request& request, const event_target& target, unique_fd& descriptor) const;
    void start_watching(const stream_request& request, int descriptor);

    sampling_plan plan_;
    pmu_map pmus_;
    ring_poller poller_;
    unique_fd cgroup_folder_; ///< if the plan names a cgroup
    bool sees_all_tasks_ = true;
    bool has_few_threads_ = true; ///< the chosen processes had, at the start
    bool may_have_duplicates_ = false;
    bool enabled_ = false;
    std::unique_ptr<sample_hook> hook_; ///< null until it is needed
    bool hooks_all_ = false;
    bool copies_wait_stacks_ = true;
    u32 copy_size_ = plan_.stack_size; ///< as last given to resize_copies()
    unsigned ring_halvings_ = 0;       ///< as many as the limit on locked memory has forced
    std::vector<event_stream> streams_;
    std::vector<stream_request> accepted_requests_; ///< of those that follow tasks, as they were opened
    std::vector<ring*> rings_;
    std::map<u32, std::string> refusals_; ///< by event: why some CPU does not have it
    std::string hotplug_state_;           ///< what sysfs showed at the last look
};

} // namespace op
