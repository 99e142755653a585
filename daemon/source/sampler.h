#pragma once

#include "daemon/events/pmu.h"
#include "daemon/source/ring.h"
#include "libop/model/trouble.h"

#include <memory>

namespace op {

struct sampling_plan {
    std::vector<encoded_event> events;
    std::vector<i32> pids; ///< with their threads and later children; none means every task
    bool starts_at_exec = false;
    std::vector<i32> cpus; ///< none means all
    std::string cgroup_path;
    bool with_cpu = false, with_call_chain = false;
    bool needs_cgroups =
        false; ///< samples carry their cgroup where the kernel can; this makes it an error if not
    u64 user_registers = 0; ///< with `stack_size`, asks for stack copies
    u32 stack_size = 0;
    u64 ring_samples = 0; ///< per ring; 0 for our choice
    bool small_machine = false;
    bool avoids_skid = false;    ///< hardware events are made as precise as the PMU allows
    u64 interrupt_registers = 0; ///< with call chains: those that correct the kernel's own walk
};

/// Where a record came from.
struct record_origin {
    const record_layout& layout;
    u32 event;
    double fill; ///< of its ring
};

/// The threads of the processes, sorted.
std::vector<i32> list_threads(const std::vector<i32>& pids, const system_view& system);

/// The open events and their rings: one ring for each event and CPU, so that no record needs an id, and one
/// more for each CPU that takes mappings and tasks, so that a flood of samples cannot crowd those out.
///
/// An event that follows a task starts a new period in each new thread, and is taken away at the exec of a
/// set-ID program. So where the kernel allows it, chosen processes are sampled by events on whole CPUs, and
/// the caller picks out their records.
class sampler {
public:
    /// Mappings and tasks are reported from now on; samples after enable(). Throws if the kernel refuses.
    sampler(sampling_plan plan, pmu_map pmus);
    sampler(const sampler&) = delete;
    sampler& operator=(const sampler&) = delete;
    ~sampler();

    /// As accepted: a plain user's events may have lost their kernel side.
    const std::vector<encoded_event>& events() const { return plan_.events; }
    /// Whether records of every process arrive, and not only those of the chosen ones.
    bool sees_all_tasks() const { return sees_all_tasks_; }
    /// Whether that event is attached to the chosen processes, and not to CPUs.
    bool follows_tasks(u32 event) const;
    /// A sentence for each event that some online CPUs lack.
    strings gaps() const;
    bool copies_stacks() const;
    bool has_monotonic_clock() const { return rings_.front()->layout().monotonic_clock; }
    void enable(bool on);
    /// Returns when a ring wants draining, one of `others` is readable, or the time is up. False if none of
    /// `others` needs a look.
    bool wait(std::span<const int> others, int milliseconds);
    /// `on_gap` is called at the point from which records of mappings and tasks are missing. It gets the
    /// time, on the records' clock, at which the gap has ended.
    void drain(const std::function<void(const record&, const record_origin&)>& receive,
               const std::function<void(u64)>& on_gap);
    /// Whether every task that was followed has ended. It cannot be known if sees_all_tasks().
    bool targets_ended() const { return !sees_all_tasks_ && watched_ == 0; }
    /// Reopens the events of CPUs that have come online.
    void follow_hotplug();

    struct losses {
        u64 samples = 0, records = 0;
    };
    /// Since the last call. `ask_kernel` also finds losses that no record has announced yet.
    losses take_losses(bool ask_kernel);
    /// Since the last call, for each hardware event.
    std::vector<counter_time> take_counter_times();
    /// Since the start, over all CPUs and tasks.
    event_reading totals_of(u32 event) const;

private:
    struct stream;
    bool may_sample_whole_cpus() const;
    bool open_all();
    bool open_cpu(int cpu, const std::vector<i32>& threads);
    bool open_stream(u32 event, int cpu, const std::vector<i32>& threads);
    perf_event_attr attr_for(u32 event, const event_code& code, size_t ring_bytes) const;
    size_t ring_bytes_for(u32 event) const;
    std::optional<int> timer_for(u32 event, size_t ring_bytes) const;
    unique_fd open_one(u32 event, perf_event_attr& attr, const event_target& target);
    void index_rings();
    event_reading read_totals(const stream& s) const;
    u64 wanted_time_of(const stream& s, const event_reading& totals) const;
    void estimate_clock_offset();
    bool has_lost_more(stream& s) const;

    sampling_plan plan_;
    system_view system_;
    pmu_map pmus_;
    bool sees_all_tasks_ = true;
    std::map<u32, std::string> refusals_; ///< by event: why a CPU last refused it
    unique_fd poller_;
    unique_fd cgroup_;
    std::vector<std::unique_ptr<stream>> streams_;
    std::vector<ring*> rings_;
    std::vector<int> joined_; ///< the caller's descriptors in the poller
    size_t watched_ = 0;
    int longest_wait_ = INT32_MAX; ///< in milliseconds, for the rings that are not in the poller
    unsigned shrink_ = 0;          ///< halvings of the rings that the limit on locked memory forced
    bool enabled_ = false;
    std::string hotplug_state_;
    std::optional<i64> clock_offset_; ///< from CLOCK_MONOTONIC, where the records have another clock
};

} // namespace op
