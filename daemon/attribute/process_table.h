#pragma once

#include "daemon/attribute/image_registry.h"
#include "daemon/attribute/process.h"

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

    void on_fork(i32 pid, i32 tid, i32 parent_pid, i32 parent_tid, u64 time);
    void on_exit(i32 pid, i32 tid);
    void on_name(i32 pid, i32 tid, std::string_view name, bool is_exec, bool exec_is_marked);
    void on_mapping(const mapping_record& m, i64 mapped_at);
    /// After a loss, each process is read again when it is next sampled.
    void mark_stale();
    /// Before a sample is placed: reads the process again if there is a reason to doubt its mappings.
    void refresh(process& p, runtime_address sampled);

    /// Forgets processes that ended a while ago; the kernel still samples a task after its exit record.
    void next_pass(const std::function<void(process&)>& on_forget);
    /// Finds processes whose exit was missed.
    void sweep();
    u64 pass() const { return pass_; }
    size_t size() const { return processes_.size(); }
    /// Mappings have times that are comparable with jitdump's.
    bool monotonic_clock = false;

private:
    process& start_afresh(i32 pid);
    process& find_or_scan(i32 pid);
    void add_mapping(process& p, const mapping_record& m, i64 mapped_at);
    void read_mappings(process& p, bool replace);
    void end(process& p);

    system_view system_;
    image_registry& images_;
    std::unordered_map<i32, process> processes_;
    std::vector<i32> ended_;
    u64 pass_ = 1;
    u64 serial_ = 0;
};

} // namespace op
