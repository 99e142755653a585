#include "libpp/profile/warnings.h"
#include "tests/libpp/wall_samples.h"

#include <gmock/gmock.h>

namespace op {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

strings event_names_of(const profile& sampled)
{
    strings names;
    for (const report_event& counted : sampled.events)
        names.push_back(counted.summary.name);
    return names;
}

u64 milliseconds_in(const profile& sampled)
{
    return sum_of(sampled.totals).value / millisecond;
}

/// Also checks that the rows and the stacks hold the same time.
u64 milliseconds_in_stacks(const profile& sampled)
{
    u64 time = 0;
    for (const stack_row& row : sampled.stack_rows)
        time += row.amount.value;
    EXPECT_EQ(time, sum_of(sampled.totals).value);
    return time / millisecond;
}

std::string warnings_about(const profile& sampled)
{
    testing::internal::CaptureStderr();
    warn_about(sampled);
    return testing::internal::GetCapturedStderr();
}

TEST(wall_event, is_made_on_request_or_where_the_output_needs_it)
{
    wall_samples samples;
    lay_work_and_naps(samples);
    EXPECT_THAT(event_names_of(samples.build()), ElementsAre("cpu-clock", "off-cpu"));
    EXPECT_THAT(event_names_of(samples.build({"event:WALL"})), ElementsAre("wall"));
    EXPECT_EQ(milliseconds_in(samples.build({"event:wall"})), 1600U);
    EXPECT_THAT(event_names_of(samples.build({}, {.wall = wall_use::always})), ElementsAre("wall"));
    EXPECT_THAT(event_names_of(samples.build({"event:off-cpu"}, {.wall = wall_use::alone})),
                ElementsAre("off-cpu"));

    EXPECT_EQ(samples.build({}, {.wall = wall_use::if_split}).events.size(), 2U);
    samples.run("main;work", 1, {"tid=7"});
    EXPECT_THAT(event_names_of(samples.build({}, {.wall = wall_use::if_split})), ElementsAre("wall"));
}

TEST(wall_event, takes_no_clock_that_was_recorded_without_waits)
{
    wall_samples samples;
    lay_work_and_naps(samples);
    samples.recording.events = {samples.clock};
    samples.run("main;work", 7, {"run=plain"});
    EXPECT_EQ(milliseconds_in(samples.build({"event:wall"})), 1600U);
    EXPECT_THAT(event_names_of(samples.build({}, {.wall = wall_use::always})),
                ElementsAre("wall", "cpu-clock"));
    EXPECT_THAT(event_names_of(samples.build({"label:run=plain"}, {.wall = wall_use::alone})),
                ElementsAre("cpu-clock"));

    const profile alone = samples.build({}, {.wall = wall_use::alone});
    EXPECT_THAT(event_names_of(alone), ElementsAre("wall"));
    EXPECT_THAT(warnings_about(alone), HasSubstr("leaves out 7 other samples"));
}

TEST(event_terms, select_names_with_colons)
{
    wall_samples samples;
    for (const char* name : {"syscalls:sys_enter_write", "syscalls:sys_enter_writev", "libc.so.6:malloc"})
        samples.add({.name = name, .count = 1}, "main", {1, 1});
    for (const std::string name : {"syscalls:sys_enter_write", "libc.so.6:malloc"})
        EXPECT_THAT(event_names_of(samples.build({"event:" + name})), ElementsAre(name));
    EXPECT_EQ(samples.build({"event:syscalls:*"}).events.size(), 2U);
}

TEST(stacks_of_waits, are_selected_once_and_where_their_rows_are)
{
    wall_samples samples;
    lay_work_and_naps(samples);
    samples.wait("main;*libdb:query;libc:read;kernel:schedule", 40);
    const profile_options stacks{.stacks = true};
    EXPECT_EQ(milliseconds_in_stacks(samples.build({}, stacks)), 1640U);
    EXPECT_EQ(milliseconds_in_stacks(samples.build({"libdb"}, stacks)), 40U);
    EXPECT_EQ(milliseconds_in_stacks(samples.build({"libc"}, stacks)), 1540U);
    EXPECT_EQ(milliseconds_in_stacks(samples.build({"image-exclude:libdb"}, stacks)), 1600U);
    EXPECT_EQ(milliseconds_in_stacks(samples.build({}, {.exclude_dependent = true, .stacks = true})), 1600U);
    EXPECT_EQ(milliseconds_in_stacks(samples.build({}, {.include_symbols = {"long_nap"}, .stacks = true})),
              1000U);
}

TEST(stacks_of_waits, are_not_taken_for_those_that_end_at_a_frame_of_theirs)
{
    wall_samples samples;
    samples.wait("main;*nap;libc:sleep;kernel:schedule", 1);
    samples.wait("main;nap;*callback;libc:sleep;kernel:schedule", 2);
    samples.wait("[truncated];*libc:sleep;kernel:schedule", 40);
    samples.wait("kernel:schedule", 80);
    for (const auto& [name, time] :
         {std::pair("nap", 1U), {"callback", 2U}, {"sleep", 40U}, {"schedule", 80U}})
        EXPECT_EQ(milliseconds_in_stacks(samples.build({}, {.include_symbols = {name}, .stacks = true})),
                  time);
}

TEST(warnings_about_waits, give_shares_of_time)
{
    wall_samples samples;
    samples.wait("main;nap", 100, {}, 10'000);
    samples.wait("main;?", 200);
    samples.wait("[truncated];nap", 300);
    samples.wait_without_stack("overloaded; calm down", 395);
    samples.wait_without_stack("not yet run", 5);
    const profile sampled = samples.build({}, {.stacks = true});
    const std::string warnings = warnings_about(sampled);
    EXPECT_THAT(warnings, HasSubstr("200.0 ms (20.0%) are unnamed, all in app"));
    EXPECT_THAT(warnings, HasSubstr("the stacks of 300.0 ms (30.0%) are truncated"));
    EXPECT_THAT(warnings,
                HasSubstr("39.5% of the waiting time (395.0 ms) has no stack: overloaded; calm down\n"));
    EXPECT_THAT(warnings, Not(HasSubstr("not yet run")));

    const std::string text = samples.report("text");
    EXPECT_THAT(text, HasSubstr("No stack: 40.0% of the waiting time"));
    EXPECT_THAT(text, testing::ContainsRegex("400.000 +40.0000 +.no stack."));
}

TEST(warnings_about_waits, pass_over_many_short_ones)
{
    wall_samples samples;
    samples.wait("main;nap", 1000);
    samples.wait("[truncated];?", 5, {}, 10'000);
    EXPECT_EQ(warnings_about(samples.build({}, {.stacks = true})), "");
}

/// The pool is idle, with 10 ms that are no sleep. The worker slept for exactly 99%.
void lay_pool_and_worker(wall_samples& samples, bool is_system_wide)
{
    samples.recording.is_system_wide = is_system_wide;
    samples.wait("park", 10'000, {"thread=pool", "state=sleeping", "tid=1", "tgid=1"});
    samples.wait("read", 5, {"thread=pool", "state=uninterruptible"});
    samples.wait("park", 3, {"thread=pool", "state=runnable"});
    samples.run("park", 2, {"thread=pool"});
    samples.wait("poll", 990, {"thread=worker", "state=sleeping"});
    samples.run("work", 10, {"thread=worker"});
}

TEST(idle_threads, lose_only_their_sleep_and_that_is_told)
{
    wall_samples samples;
    lay_pool_and_worker(samples, /*is_system_wide=*/true);
    const profile sampled = samples.build({}, {.stacks = true});
    EXPECT_EQ(milliseconds_in_stacks(sampled), 1010U);
    EXPECT_THAT(warnings_about(sampled),
                testing::ContainsRegex("10.00 s of sleep are left out.*--include-idle"));
    EXPECT_EQ(milliseconds_in(samples.build({"event:off-cpu"})), 998U); // judged by running time too
    EXPECT_EQ(warnings_about(samples.build({"event:cpu-clock"})), "");
}

TEST(idle_threads, are_not_judged_by_waits_of_unknown_state_and_keep_those)
{
    wall_samples samples;
    lay_pool_and_worker(samples, /*is_system_wide=*/true);
    samples.wait("park", 500, {"thread=pool"});
    EXPECT_EQ(milliseconds_in(samples.build()), 1510U);
}

TEST(idle_threads, are_shown_when_asked_for)
{
    wall_samples samples;
    lay_pool_and_worker(samples, /*is_system_wide=*/true);
    for (const char* term : {"label:thread=*", "app", "image:app", "lib-image:app", "tid:all", "tgid:all"})
        EXPECT_EQ(milliseconds_in(samples.build({term})), 11'010U) << term;
    EXPECT_EQ(milliseconds_in(samples.build({}, {.include_idle = true})), 11'010U);
    EXPECT_EQ(milliseconds_in(samples.build({}, {.group_keys = {"thread"}})), 11'010U);
    EXPECT_EQ(milliseconds_in(samples.build({}, {.include_symbols = {"park"}})), 10'005U);
}

TEST(idle_threads, are_shown_in_a_job_and_where_there_is_nothing_else)
{
    wall_samples job;
    lay_pool_and_worker(job, /*is_system_wide=*/false);
    EXPECT_EQ(milliseconds_in(job.build()), 11'010U);

    wall_samples asleep;
    asleep.recording.is_system_wide = true;
    asleep.wait("park", 10'000, {"thread=pool", "state=sleeping"});
    EXPECT_EQ(milliseconds_in(asleep.build()), 10'000U);
    EXPECT_EQ(warnings_about(asleep.build()), "");
}

} // namespace
} // namespace op
