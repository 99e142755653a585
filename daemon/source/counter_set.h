#pragma once

#include "daemon/events/pmu_map.h"
#include "daemon/source/negotiate.h"

#include <set>

namespace op {

/// One line of ocount's output.
struct count_row {
    static constexpr i32 all_units = -1;

    std::string name;     ///< of the event, as the user typed it
    i32 unit = all_units; ///< the CPU or the thread, where those are kept apart
    u64 count = 0;
    double percent_counted = 100; ///< the share of the time in which the event had a hardware counter
    bool is_scaled = false;       ///< `count` is an estimate for the whole time
};

/// Perf events that are counted and not sampled, for ocount. They are attached to "units": either threads or
/// whole CPUs. One thread uses it.
class counter_set {
public:
    struct plan {
        strings events;           ///< as typed
        std::vector<i32> pids;    ///< with their threads and later children
        std::vector<i32> threads; ///< without their children; only if there are no `pids`
        cpu_list cpus;            ///< without `pids` and `threads`, these whole CPUs; none means all
        bool starts_at_exec = false;
        bool separate = false; ///< a row for each unit
    };
    /// Counting starts at once, or at the exec. Throws if an event can be counted nowhere.
    counter_set(plan wanted, pmu_map pmus);

    /// What the user must know about the counts, such as that some CPUs lack an event.
    const strings& warnings() const { return warnings_; }
    /// The counts since the last call, scaled up where the kernel had to multiplex the hardware counters.
    std::vector<count_row> take();
    /// Whether every task that was named has ended, even if nobody has waited for it.
    bool tasks_ended() const;

private:
    /// One event on one unit.
    struct unit_counter {
        size_t row = 0;
        /// False for a thread if some cores lack the event: the time without a counter may have been spent
        /// there, and scaling would invent counts.
        bool may_be_scaled = true;
        /// A thread has a perf event for each type of core, of which one runs at a time.
        std::vector<unique_fd> descriptors;
        event_reading last_reading;
    };
    /// What is learnt of one event while it is opened on unit after unit.
    struct event_opening {
        encoded_event counted;
        std::set<i32> lacking_cpus;
        std::string last_refusal; ///< for the error, if it opens nowhere
    };

    const system_view& system() const { return pmus_.system(); }
    bool counts_tasks() const { return !tasks_.empty(); }
    void open_event(const std::string& spec);
    std::vector<unique_fd> open_for_task(event_opening& opening, i32 task);
    std::vector<unique_fd> open_for_cpu(event_opening& opening, i32 cpu);
    open_result open_counter(event_opening& opening, const event_code& code, const event_target& target);
    event_reading take_increase(unit_counter& source) const;

    plan plan_;
    pmu_map pmus_;
    std::vector<i32> tasks_;
    cpu_list cpus_;
    std::vector<count_row> empty_rows_;
    std::vector<unit_counter> counters_;
    strings warnings_;
};

} // namespace op
