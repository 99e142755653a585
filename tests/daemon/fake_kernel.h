#pragma once

#include "daemon/events/pmu_map.h"
#include "tests/fixtures.h"

#include <set>

namespace op {

/// A machine with other PMUs than ours. It opens events by the rules of Linux 6.1, lays out its own sysfs,
/// and counts the time for which a test lets one task run on each CPU.
class fake_kernel final : public perf_kernel {
public:
    struct core_pmu {
        std::string name; ///< "cpu_core" and "cpu_atom" follow Intel's rules, any other Arm's
        u32 type = 0;
        std::vector<i32> cpus;
        u64 events_per_ns = 1;
        size_t counters = 6;
        unsigned most_precise = 0;
        bool interrupts = true, precise_interrupts = true;
        std::set<u64> lacks; ///< the configs of generic events
    };
    struct opened_event {
        perf_event_attr attr;
        event_target target;
        const core_pmu* pmu; ///< null for a software event
        u64 inode;
        bool is_enabled;
        event_reading totals;
    };

    fake_kernel(i32 cpus, std::vector<core_pmu> pmus, std::set<i32> offline = {});

    system_view system() { return system_view(root.path(), *this); }
    pmu_map pmus() { return pmu_map(system()); }
    /// For the only CPU that is offline.
    void bring_online(i32 cpu);
    /// The task runs on that CPU. Events beyond the PMU's counters take turns.
    void run(i32 cpu, u64 time);
    /// Those that are still open.
    std::vector<opened_event*> hardware_events();

    unique_fd open(const perf_event_attr& attr, const event_target& target) override;
    event_reading read(int event) override { return events_.at(event).totals; }
    void enable(int event, bool on) override { events_.at(event).is_enabled = on; }
    bool share_ring(int, int) override { return true; }
    void ignore_thread(int, i32) override {}
    bool work_on(int cpu, i64 cpu_time, const std::function<bool()>& is_done) override;

    static constexpr i32 task = 100;
    scratch root;
    bool allows_whole_cpus = true;
    bool has_cgroup_perf = true; ///< CONFIG_CGROUP_PERF

private:
    bool serves(const core_pmu& pmu, i32 cpu) const;
    const core_pmu* choose_pmu(const perf_event_attr& attr, i32 cpu) const;
    void forget_closed();

    std::vector<core_pmu> pmus_;
    std::set<i32> offline_;
    std::map<int, opened_event> events_; ///< by descriptor
};

} // namespace op
