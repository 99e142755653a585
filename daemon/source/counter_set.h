#pragma once

#include "daemon/events/pmu.h"

namespace op {

struct count_row {
    std::string name;
    i32 unit = -1; ///< the CPU or the task, where those are kept apart
    u64 count = 0;
    double percent_counted = 100;
    bool is_scaled = false;
};

/// Events that are counted, and not sampled.
class counter_set {
public:
    struct plan {
        strings events;
        std::vector<i32> pids, threads, cpus;
        bool starts_at_exec = false;
        bool separate = false;
    };
    /// Throws if an event can be counted nowhere.
    counter_set(plan wanted, system_view system);

    /// What the user must know about the counts, such as that some CPUs lack an event.
    const strings& warnings() const { return warnings_; }
    /// Since the last call, scaled up where events had to share counters.
    std::vector<count_row> take();
    /// Whether every task that was named has ended, even if nobody has waited for it.
    bool tasks_ended() const;

private:
    /// One event of one task or CPU. A task has a counter on each type of core, of which one runs at a time.
    struct tally {
        size_t row = 0;
        bool may_be_scaled = true; ///< false where time off the counters may have been spent on other cores
        std::vector<unique_fd> counters;
        event_reading last;
    };
    void open_event(const std::string& spec);
    unique_fd open_counter(encoded_event& e, const event_code& code, const event_target& target);
    std::vector<unique_fd> open_for_task(encoded_event& e, i32 task, std::vector<i32>& lacking);
    std::vector<unique_fd> open_for_cpu(encoded_event& e, i32 cpu, std::vector<i32>& lacking);
    event_reading read_news(tally& one) const;

    plan plan_;
    system_view system_;
    pmu_map pmus_;
    std::vector<i32> tasks_, cpus_;
    std::vector<count_row> rows_;
    std::vector<tally> tallies_;
    strings warnings_;
    std::string last_refusal_;
};

} // namespace op
