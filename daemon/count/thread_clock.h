#pragma once

#include "daemon/count/cpu_time_balance.h"

namespace op {

enum class wait_kind : u8 { unknown, sleeping, uninterruptible, runnable };

/// A stretch of time that a thread spent off the CPU.
struct wait_piece {
    u64 length = 0; ///< 0 if there is none
    wait_kind kind = wait_kind::unknown;
    /// False if records were lost. The length is then the time passed less the sampled CPU time, and may be
    /// that of many waits at different stacks.
    bool is_one_wait = true;
};

/// Divides one thread's life into running and waiting. Each transition returns the waiting that it ends.
///
///     running ──leave──▶ blocked ──wake──▶ runnable ──enter──▶ running
///             └───────────leave───────────▶
///
/// A thread that is older than the recording starts in no phase, and its first transition tells which it was
/// in.
class thread_clock {
public:
    explicit thread_clock(u64 start) : since_(start) {}

    wait_piece leave(u64 time, wait_kind kind);
    wait_piece wake(u64 time);
    wait_piece enter(u64 time);
    /// At the end of an interval. The wait goes on.
    wait_piece cut(u64 time);
    /// Records have been lost up to this time, so even a thread that seems to have waited may have run.
    wait_piece lose_track(u64 time);
    /// For a sample of the CPU clock.
    void note_cpu_time(u64 time, u64 period);
    /// The same for a clock that samples both kernel and user code, and so all of the running time. Returns
    /// how often the sample is to be counted; see cpu_time_balance.
    u32 note_balanced_sample(u64 time, u64 period);
    /// What /proc shows of a thread that has made no transition for a while. It shows a running thread as
    /// runnable.
    void note_state(wait_kind shown);

    bool is_running() const { return phase_ == phase::running; }
    bool is_waiting() const { return phase_ == phase::waiting; }
    bool is_runnable() const { return is_waiting() && kind_ == wait_kind::runnable; }
    bool knows_state() const { return kind_ != wait_kind::unknown; }
    u64 since() const { return since_; }

private:
    enum class phase : u8 { unknown, running, waiting };
    u64 take_running_time(u64 time);
    wait_piece take_piece(u64 time);
    wait_piece take_estimate(u64 time);
    void begin(phase next, u64 time, wait_kind kind = wait_kind::unknown);

    u64 since_;
    u64 cpu_time_ = 0;       ///< sampled since then
    u64 balanced_until_ = 0; ///< the running time up to here is in the balance
    cpu_time_balance balance_;
    phase phase_ = phase::unknown;
    wait_kind kind_ = wait_kind::unknown;
    /// A waker may be so quick that it comes before the thread has left its CPU.
    bool was_woken_while_running_ = false;
};

} // namespace op
