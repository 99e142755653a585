#include "daemon/count/thread_clock.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace op {
namespace {

void expect_one_wait(const wait_piece& piece, u64 length, wait_kind kind)
{
    EXPECT_EQ(piece.length, length);
    EXPECT_EQ(piece.kind, kind);
    EXPECT_TRUE(piece.is_one_wait);
}

TEST(thread_clock, divides_a_wait_at_its_waking_and_at_the_end_of_an_interval)
{
    thread_clock clock(0);
    EXPECT_EQ(clock.leave(100, wait_kind::uninterruptible).length, 0U);
    expect_one_wait(clock.cut(150), 50, wait_kind::uninterruptible);
    expect_one_wait(clock.wake(400), 250, wait_kind::uninterruptible);
    expect_one_wait(clock.enter(430), 30, wait_kind::runnable);
    EXPECT_EQ(clock.cut(900).length, 0U);
}

TEST(thread_clock, takes_a_thread_that_was_woken_before_it_left_as_runnable)
{
    thread_clock clock(0);
    clock.enter(0);
    EXPECT_EQ(clock.wake(99).length, 0U);
    clock.leave(100, wait_kind::sleeping);
    expect_one_wait(clock.enter(300), 200, wait_kind::runnable);

    clock.wake(399); // this time it stays on the CPU
    clock.leave(500, wait_kind::sleeping);
    expect_one_wait(clock.wake(700), 200, wait_kind::sleeping);
}

TEST(thread_clock, learns_what_an_older_thread_was_doing)
{
    thread_clock asleep(1000), running(1000), seen_running(1000);
    asleep.note_state(wait_kind::sleeping);
    expect_one_wait(asleep.cut(1500), 500, wait_kind::sleeping);
    running.note_cpu_time(1100, 100);
    EXPECT_EQ(running.cut(1500).length, 0U);
    seen_running.note_state(wait_kind::runnable);
    EXPECT_EQ(seen_running.cut(1500).length, 0U);
}

TEST(thread_clock, counts_no_time_twice_for_a_record_from_before_the_last_cut)
{
    thread_clock clock(0);
    clock.leave(0, wait_kind::runnable);
    EXPECT_EQ(clock.cut(100).length, 100U);
    EXPECT_EQ(clock.enter(95).length, 0U);
}

TEST(thread_clock, does_not_take_the_time_of_lost_records_for_the_wait_before_it)
{
    thread_clock clock(0);
    clock.leave(0, wait_kind::sleeping);
    const wait_piece gap = clock.lose_track(500);
    EXPECT_EQ(gap.length, 500U);
    EXPECT_EQ(gap.kind, wait_kind::unknown);
    EXPECT_FALSE(gap.is_one_wait);
}

TEST(thread_clock, counts_each_sample_once_for_a_thread_that_keeps_running)
{
    constexpr u64 period = 1000;
    thread_clock clock(0);
    clock.enter(700);
    for (u64 tick = 1; tick <= 5000; ++tick) {
        const bool is_stolen = tick % 100 > 90;
        const bool follows_stolen_time = tick % 100 == 0;
        const u64 lateness = follows_stolen_time ? 700 : tick * 37 % 50;
        if (!is_stolen) {
            ASSERT_EQ(clock.note_balanced_sample(tick * period + lateness, period), 1U) << tick;
        }
    }
}

/// The thread runs for 10 of every 25 units of time, so one run in a hundred should get a sample.
TEST(thread_clock, corrects_a_thread_that_gets_too_many_or_too_few_samples)
{
    constexpr u64 period = 1000, runs = 100'000, run_length = 10;
    for (const u64 runs_per_sample : {70, 100, 140}) {
        thread_clock clock(0);
        u64 counted = 0;
        for (u64 run = 0; run < runs; ++run) {
            clock.enter(run * 25);
            if (run % runs_per_sample == 0)
                counted += clock.note_balanced_sample(run * 25 + 3, period);
            clock.leave(run * 25 + run_length, wait_kind::sleeping);
        }
        constexpr u64 right_count = runs * run_length / period;
        EXPECT_NEAR(counted, right_count, 10) << runs_per_sample;
    }
}

/// The thread alternates between running and waiting. Any transition may be lost, and the loss is told before
/// the next one that is not.
RC_GTEST_PROP(thread_clock, keeps_the_total_right_whichever_transitions_are_lost, ())
{
    thread_clock clock(0);
    clock.enter(0);
    u64 now = 0, really_waited = 0, counted = 0;
    bool is_running = true, has_lost_some = false;
    for (const u8 length : *rc::gen::arbitrary<std::vector<u8>>()) {
        now += length;
        if (is_running)
            clock.note_cpu_time(now, length);
        else
            really_waited += length;
        is_running = !is_running;
        if (*rc::gen::inRange(0, 3) == 0) {
            has_lost_some = true;
            continue;
        }
        if (std::exchange(has_lost_some, false))
            counted += clock.lose_track(now).length;
        counted += (is_running ? clock.enter(now) : clock.leave(now, wait_kind::sleeping)).length;
    }
    counted += clock.lose_track(now).length;
    RC_ASSERT(counted == really_waited);
}

} // namespace
} // namespace op
