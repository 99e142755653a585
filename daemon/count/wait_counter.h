#pragma once

#include "daemon/count/counting_stages.h"
#include "daemon/count/thread_clock.h"
#include "daemon/count/trace_plan.h"
#include "daemon/count/wait_stack.h"
#include "daemon/track/sleeping_stack.h"

namespace op {

/// Counts the event off-cpu: each wait of each thread in the process table, by its length, at the stack where
/// the thread left its CPU. Times are monotonic. Only the thread that drains the rings uses it.
class wait_counter {
public:
    wait_counter(const trace_plan& plan, const counting_stages& stages);

    /// Sampling has begun. The threads that exist are timed from now on.
    void start(u64 time);
    /// Counts the waits that are still going on up to this time. With `stops`, they are then forgotten.
    void cut(u64 time, bool stops);
    /// Records of context switches have been lost between these times.
    void lose_track(u64 start, u64 end);
    /// Call it before each pass, with the fill of the fullest ring of tracepoints, from 0 to 1.
    void begin_pass(double highest_fill);
    /// Reads from /proc the stacks of threads that have been waiting for a while without one. It stops early
    /// when `must_stop` says so.
    void seek_missing_stacks(const std::function<bool()>& must_stop);

    // Call these after the process table has had the record.
    void on_fork(const task_record& child, u64 time);
    void on_exit(const task_record& ended);

    /// `switched` is a sample in the context of the thread that leaves. Tracepoints call it `kernel_tid`.
    void on_leave(const sample_record& switched, i32 kernel_tid, wait_kind kind);
    void on_wake(i32 kernel_tid, u64 time, std::string_view waker);
    /// Whether on_wake() would count anything for it.
    bool follows(i32 kernel_tid) { return find_by_kernel_tid(kernel_tid) != nullptr; }
    void on_enter(i32 kernel_tid, u64 time);
    /// For a SWITCH record, which repeats what a tracepoint has told if there is one.
    void on_switch_in(i32 tid, u64 time);
    /// For the sample with a thread's stack, which comes just before or after its on_leave().
    void on_stack(const sample_record& sample, const process& owner, std::span<const code_place> frames,
                  stack_end end);
    /// Returns how often the sample is to be counted, so that the thread's times add up to its life.
    u32 on_cpu_sample(const sample_record& sample, const event& clock);

private:
    enum class stack_gap : u8 { overload, plain_user, before_first_turn, before_recording, count };
    struct timed_thread {
        i32 pid, tid;
        thread_clock clock;
        stack_gap why_no_stack;
        i32 kernel_tid = 0; ///< only in a pid namespace, once it is known
        i32 cpu = -1;       ///< that it left
        u64 cgroup = 0;
        wait_stack stack;
        bool is_in_seek_queue = false;
    };

    // Which threads are timed, and their transitions: wait_counter.cpp.
    timed_thread* find(i32 tid);
    timed_thread* find_by_kernel_tid(i32 kernel_tid);
    timed_thread* find_or_add(i32 pid, i32 tid, u64 time, bool is_known_member);
    bool is_in_chosen_cgroup(i32 tid) const;
    void forget(i32 tid);
    void enter(timed_thread& thread, u64 time);
    void make_up_for_withheld_entry(timed_thread& thread, u64 time);
    // What their waits are counted as: wait_counter_stacks.cpp.
    void make_stackless_images();
    void count(const timed_thread& thread, const wait_piece& piece, u64 end, std::string_view waker = {});
    void queue_for_seeking(timed_thread& thread);
    bool seek_state(timed_thread& thread) const;
    void seek_first_states();
    void seek_stack(timed_thread& thread);

    const trace_plan& plan_;
    counting_stages stages_;
    sleeping_stack_reader sleeping_stacks_;
    std::string cgroup_mount_;
    std::array<image_pointer, static_cast<size_t>(stack_gap::count)> stackless_images_;
    i32 own_pid_ = getpid(); ///< our threads wait nearly always, and would lead a system-wide report
    bool is_timing_ = false;
    bool were_rings_half_full_ = false;   ///< at the start of this pass
    bool may_have_lost_switches_ = false; ///< and no LOST record has told of them yet
    u64 latest_time_ = 0;                 ///< of a record
    std::unordered_map<i32, timed_thread> threads_;
    std::unordered_map<i32, i32> tids_by_kernel_tid_; ///< only in a pid namespace
    std::deque<i32> seek_queue_;
    std::vector<code_place> frames_; ///< of the stack at hand
};

} // namespace op
