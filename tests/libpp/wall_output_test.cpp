#include "libpp/annotate/listing_text.h"
#include "tests/libpp/wall_samples.h"

#include <gmock/gmock.h>

namespace op {
namespace {

using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

TEST(wall_text, has_a_column_of_time_for_each_event_and_ranks_by_their_sum)
{
    wall_samples samples;
    lay_work_and_naps(samples);
    EXPECT_THAT(samples.report("text"), EndsWith("cpu-clock ms  %        off-cpu ms  %        symbol name\n"
                                                 "      0             0  1000.000    66.6667  long_nap\n"
                                                 "      0             0   500.000    33.3333  short_naps\n"
                                                 "100.000       100.000         0          0  work\n"));
    EXPECT_THAT(samples.report("text", {"event:wall"}, {}), EndsWith("             wall|\n"
                                                                     "       ms|      %|\n"
                                                                     "------------------\n"
                                                                     " 1600.000 100.000 app\n"));
    EXPECT_THAT(samples.report("text", {"event:wall"}),
                HasSubstr("100.0 ms running (cpu-clock) and 1500.0 ms waiting (off-cpu)"));
}

TEST(wall_text, turns_to_seconds_for_long_times)
{
    wall_samples samples;
    samples.wait("nap", 86'400'000);
    EXPECT_THAT(samples.report("text"), EndsWith("off-cpu s  %        symbol name\n"
                                                 "86400.0    100.000  nap\n"));
}

TEST(measured_events, show_their_values_unless_they_are_imported)
{
    const event allocations = measured_event("kmem:kmalloc", value_unit::bytes);
    wall_samples own;
    own.add(allocations, "grow", {3, 12'000'000'000});
    EXPECT_THAT(own.report("text"), ContainsRegex("kmem:kmalloc bytes .*\n12000000000 +100.000 +grow"));
    EXPECT_THAT(own.report("text"), Not(HasSubstr("period")));
    EXPECT_THAT(own.report("xml"), HasSubstr("value=\"12000000000\""));

    wall_samples imported;
    imported.recording.recorded_by = recording_tool::perf;
    imported.add(allocations, "grow", {3, 12'000'000'000});
    EXPECT_THAT(imported.report("text"), ContainsRegex("samples .*\n3 +100.000 +grow"));
}

TEST(measured_events, include_the_time_of_interrupts)
{
    wall_samples samples;
    samples.add(measured_event(irq_time_event_name, value_unit::nanoseconds), "handler", {9, 1'234'000});
    EXPECT_THAT(samples.report("text"),
                ContainsRegex("each interrupt handler.*irq-time ms .*\n1.234 +100.000"));
    EXPECT_EQ(samples.report("folded"), "app;handler 1234000\n");
}

TEST(wall_folded, has_whole_stacks_and_nanoseconds)
{
    wall_samples samples;
    lay_work_and_naps(samples);
    const std::string waits = "app;main;long_nap;sleep;schedule 1000000000\n"
                              "app;main;short_naps;sleep;schedule 500000000\n";
    EXPECT_EQ(samples.report("folded"), "app;main;work 100000000\n" + waits);
    EXPECT_EQ(samples.report("folded", {"event:off-cpu"}), waits);
    EXPECT_EQ(samples.report("folded", {"event:cpu-clock"}), "app;main;work 100\n");
}

TEST(wall_call_graph, counts_a_wait_once_among_the_callees)
{
    wall_samples samples;
    lay_work_and_naps(samples);
    const std::string text = samples.report("text", {"event:wall"}, {.symbols = true, .call_graph = true});
    EXPECT_THAT(text, ContainsRegex("\n1000.000 +62.5000 +app +long_nap\n"
                                    "  1000.000 +100.000 +libc +sleep\n"
                                    " +0 +0 +app +long_nap .self.\n"));
    EXPECT_THAT(text, ContainsRegex("1500.000 +100.000 +kernel +schedule .self.\n"));
}

TEST(wall_listing, has_times_in_a_margin_of_one_width)
{
    wall_samples samples;
    lay_work_and_naps(samples);
    const profile sampled = samples.build();
    EXPECT_EQ(margin(sampled, sampled.totals), " 100.000 100.000 1500.000 100.000   :");
    EXPECT_EQ(margin(sampled).size(), margin(sampled, sampled.totals).size());
    EXPECT_THAT(opening_comment(sampled, {}), HasSubstr("cpu-clock in ms and %, then off-cpu in ms and %"));
}

/// The most points by which a row rose significantly, when a single wait beside one of a second takes this
/// long instead of a second too.
double rise_of_one_wait(u64 milliseconds)
{
    wall_samples old_run;
    wall_samples new_run;
    old_run.wait("steady", 1000);
    new_run.wait("steady", 1000);
    old_run.wait("changed", 1000);
    new_run.wait("changed", milliseconds);
    const profile before = old_run.build({"event:wall"});
    const profile after = new_run.build({"event:wall"});
    double points = 0;
    for (const difference_row& row : compare_profiles(before, after, {.symbols = true}).rows)
        points = std::max(points, row.points);
    return points;
}

TEST(wall_difference, weighs_a_single_wait_by_its_length)
{
    EXPECT_DOUBLE_EQ(rise_of_one_wait(3000), 25);
    EXPECT_DOUBLE_EQ(rise_of_one_wait(1050), 0);
}

} // namespace
} // namespace op
