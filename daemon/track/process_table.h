#pragma once

#include "daemon/track/image_registry.h"
#include "daemon/track/process.h"

#include <array>
#include <deque>
#include <unordered_map>

namespace op {

/// Follows fork, exec, exit, threads and mappings, from the records and, where those are missing, from /proc.
/// A pass is one drain of the rings. Only the thread that drains them uses this class.
class process_table {
public:
    /// `has_monotonic_clock` tells whether the records' times can be compared with a jitdump's.
    process_table(system_view system, image_registry& images, bool has_monotonic_clock)
        : system_(std::move(system)), images_(images), has_monotonic_clock_(has_monotonic_clock)
    {
    }

    const process* find(i32 pid) { return find_tracked(pid); }
    size_t size() const { return processes_.size(); }
    void for_each(const std::function<void(const process&)>& visit) const
    {
        for (const auto& [pid, known] : processes_)
            visit(known);
    }
    u64 pass() const { return pass_; }
    /// The process of a sample, which is read from /proc if it is unknown or its mappings are in doubt.
    const process& for_sample(i32 pid, u64 time);
    /// For a process that was sampled outside all its mappings: reads them again, unless that was done
    /// lately.
    void seek_missing_code(const process& sampled);
    /// For a process of this table that has anonymous code, if only by inheritance.
    jit_code& jit_of(const process& owner);

    /// Reads a process that is older than the collector from /proc.
    void scan(i32 pid) { read_process(pid); }
    void scan_all();
    /// Another process has taken its pid.
    void forget(i32 pid);

    void on_fork(const task_record& child, u64 time);
    void on_exit(const task_record& ended);
    /// Kernels before 3.16 do not mark the new name that an exec gives.
    void on_name(const name_record& renamed, bool kernel_marks_exec, u64 time);
    void on_mapping(const mapping_record& mapped, u64 time);
    /// Records are missing from here until `end`, which is now. Any process may have changed its code
    /// meanwhile, so samples get names only from code that cannot be unloaded, until they reach the time at
    /// which /proc was read again.
    void on_gap(u64 end);

    /// Forgets threads and processes that ended a few passes ago. Returns the JIT code of each program that
    /// has ended or run exec.
    std::vector<std::shared_ptr<jit_code>> next_pass();
    /// Finds processes whose EXIT record was missed.
    void sweep();

private:
    /// Mappings as /proc showed them. Records are read some time after they were written, so this lies ahead
    /// of the samples until they reach its time.
    struct code_snapshot {
        u64 time = 0;
        code_mappings code;
    };
    /// A process, with what only this table needs to know about it.
    struct tracked_process : process {
        i32 parent = 0;
        jit_inheritance inherited;
        std::optional<code_snapshot>
            awaited_code;               ///< after a gap; until then `code` holds only what is certain
        bool awaits_executable = false; ///< the next file that it maps is its new program
        bool may_have_execed = false;   ///< an old kernel reported a new name, and did not say why
        bool is_stale = false;          ///< records about it may have been lost
        u32 anonymous_mappings = 0;
        u32 rereads_due = 0; ///< of /proc/PID/maps, in the next passes with a sample
        u64 maps_read_in_pass = 0;
        u64 ended_in_pass = 0; ///< 0 while it lives

        void take_snapshot_if_due(u64 time);
    };
    struct ended_thread {
        i32 pid, tid;
        u64 pass;
    };

    // process_table.cpp
    tracked_process* find_tracked(i32 pid);
    tracked_process& start_afresh(i32 pid);
    void add_mapping(tracked_process& owner, const mapping_record& mapped, std::optional<u64> mapped_at);
    void note_mapped_file(tracked_process& owner, std::string_view path);
    void retire_jit(tracked_process& owner);
    void mark_ended(tracked_process& ended);
    // process_table_proc.cpp
    tracked_process& find_or_read(i32 pid);
    tracked_process& read_process(i32 pid);
    bool proc_shows_it_ended(i32 pid) const;
    void read_all_mappings(tracked_process& owner);
    void read_new_mappings(tracked_process& owner);
    void read_after_gap(tracked_process& stale);
    void read_some_stale();

    system_view system_;
    image_registry& images_;
    bool has_monotonic_clock_;
    std::unordered_map<i32, tracked_process> processes_;
    /// By pid modulo the size. Few processes run at a time, so this spares most samples the hash table.
    std::array<tracked_process*, 64> recently_found_{};
    std::vector<i32> ended_processes_;
    std::deque<ended_thread> ended_threads_; ///< oldest first
    std::vector<std::shared_ptr<jit_code>> finished_jits_;
    std::shared_ptr<jit_budget> jit_budget_ = std::make_shared<jit_budget>();
    std::optional<u64> gap_end_;
    i64 clock_offset_ = 0; ///< from CLOCK_MONOTONIC to the records' clock
    bool may_have_stale_ = false;
    u64 pass_ = 1;
    u64 last_serial_ = 0; ///< for ids and versions
};

} // namespace op
