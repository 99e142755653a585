#include "daemon/count/thread_clock.h"

#include <algorithm>
#include <utility>

namespace op {

void thread_clock::begin(phase next, u64 time, wait_kind kind)
{
    phase_ = next;
    kind_ = kind;
    since_ = std::max(since_, time); // a record may be a little older than the end of the last interval
    cpu_time_ = 0;
}

/// Since the thread entered its CPU, or since its last sample there.
u64 thread_clock::take_running_time(u64 time)
{
    const u64 start = std::max(since_, balanced_until_);
    balanced_until_ = std::max(start, time);
    return balanced_until_ - start;
}

wait_piece thread_clock::take_estimate(u64 time)
{
    const u64 accounted_until = since_ + cpu_time_;
    const u64 length = time - std::min(time, accounted_until);
    begin(phase_, time, kind_);
    return {length, wait_kind::unknown, /*is_one_wait=*/false};
}

wait_piece thread_clock::take_piece(u64 time)
{
    const bool has_run_unseen = cpu_time_ != 0;
    const wait_piece estimate = take_estimate(time);
    return has_run_unseen ? estimate : wait_piece{estimate.length, kind_};
}

wait_piece thread_clock::leave(u64 time, wait_kind kind)
{
    if (is_running())
        balance_.add_run(take_running_time(time));
    const bool missed_its_entry = phase_ == phase::waiting;
    const wait_piece before = missed_its_entry ? take_estimate(time) : wait_piece();
    begin(phase::waiting, time, kind);
    return before;
}

wait_piece thread_clock::wake(u64 time)
{
    was_woken_while_running_ = is_running();
    if (is_running() || is_runnable())
        return {};
    const wait_piece blocked = take_piece(time);
    begin(phase::waiting, time, wait_kind::runnable);
    return blocked;
}

wait_piece thread_clock::enter(u64 time)
{
    if (std::exchange(was_woken_while_running_, false))
        kind_ = wait_kind::runnable;
    const bool missed_its_leaving = is_running();
    const wait_piece waited = missed_its_leaving ? take_estimate(time) : take_piece(time);
    begin(phase::running, time);
    return waited;
}

wait_piece thread_clock::cut(u64 time)
{
    const bool may_be_running = phase_ == phase::unknown && kind_ == wait_kind::runnable;
    return is_running() || may_be_running ? wait_piece() : take_piece(time);
}

wait_piece thread_clock::lose_track(u64 time)
{
    const wait_piece before = take_estimate(time);
    begin(phase::unknown, time);
    was_woken_while_running_ = false;
    return before;
}

void thread_clock::note_cpu_time(u64 time, u64 period)
{
    if (phase_ == phase::unknown)
        begin(phase::running, time);
    else
        cpu_time_ += period;
}

u32 thread_clock::note_balanced_sample(u64 time, u64 period)
{
    const u32 times = is_running() ? balance_.add_sample(take_running_time(time), period) : 1;
    note_cpu_time(time, times * period);
    return times;
}

void thread_clock::note_state(wait_kind shown)
{
    const bool is_from_a_later_phase = phase_ == phase::waiting && shown == wait_kind::runnable;
    if (!knows_state() && !is_running() && !is_from_a_later_phase)
        kind_ = shown;
}

} // namespace op
