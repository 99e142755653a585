#pragma once

#include "daemon/track/image_registry.h"
#include "daemon/track/process.h"

#include <unordered_map>

namespace op {

/// Follows fork, exec, exit, threads and mappings. A pass is one drain of the rings.
class process_table {
public:
    process_table(system_view system, image_registry& images) : system_(std::move(system)), images_(images) {}

    process* find(i32 pid);
    /// Reads a process that is older than the collector, or was missed, from /proc.
    process& scan(i32 pid);
    void scan_all();
    /// For a process that no record has announced.
    process& find_or_scan(i32 pid);

    void on_fork(i32 pid, i32 tid, i32 parent_pid, i32 parent_tid, u64 time);
    void on_exit(i32 pid, i32 tid);
    void on_name(i32 pid, i32 tid, std::string_view name, bool is_exec, bool exec_is_marked, u64 time);
    void on_mapping(const mapping_record& m, u64 time, i64 mapped_at);
    /// Records are missing from here until `end`, which is now. Any process may have changed its code
    /// meanwhile, so samples get names only from code that cannot be unloaded, until they reach the time at
    /// which /proc was read again.
    void on_gap(u64 end);
    /// Before a sample is placed: reads the process again if there is a reason to doubt its mappings.
    void refresh(process& p, runtime_address sampled, u64 time);
    /// Another process has taken its pid.
    void forget(i32 pid);

    /// Forgets processes that ended a while ago; the kernel still samples a task after its exit record.
    /// `on_finished` gets the JIT code of each program that has ended or run exec.
    void next_pass(const std::function<void(const std::shared_ptr<jit_source>&)>& on_finished);
    /// Finds processes whose exit was missed.
    void sweep();
    u64 pass() const { return pass_; }
    size_t size() const { return processes_.size(); }
    /// Mappings have times that are comparable with jitdump's.
    bool monotonic_clock = false;

private:
    process& start_afresh(i32 pid);
    void read_after_gap(process& p);
    void read_some_stale();
    void retire_jit(process& p);
    void add_mapping(process& p, const mapping_record& m, i64 mapped_at);
    void read_mappings(process& p, bool replace);
    void end(process& p);

    system_view system_;
    image_registry& images_;
    std::unordered_map<i32, process> processes_;
    std::vector<i32> ended_;
    std::vector<std::shared_ptr<jit_source>> finished_jits_;
    std::optional<u64> gap_end_;
    i64 clock_offset_ = 0; ///< from CLOCK_MONOTONIC to the records' clock
    bool may_have_stale_ = false;
    u64 pass_ = 1;
    u64 serial_ = 0;
};

} // namespace op
