#include "libpp/commands/label_advice.h"
#include "libpp/profile/events.h"
#include "tests/libpp/labelled_samples.h"

#include <gmock/gmock.h>

namespace op {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

std::map<std::string, u64> samples_by_group_title(const profile& sampled)
{
    std::map<std::string, u64> samples;
    for (u32 group = 0; group < sampled.groups.size(); ++group)
        samples[sampled.group_title(group)] = sum_of(sampled.groups[group].counts).count;
    return samples;
}

labelled_samples two_threads_on_two_cpus()
{
    labelled_samples samples;
    samples.add("main;parse", 1, {"thread=io", "tgid=7", "tid=7", "cpu=0"});
    samples.add("main;parse", 2, {"thread=io", "tgid=7", "tid=7", "cpu=1"});
    samples.add("main;solve", 4, {"thread=worker", "tgid=7", "tid=8", "cpu=1"});
    return samples;
}

TEST(profile_classes, are_what_was_kept_apart_and_is_not_merged)
{
    labelled_samples samples = two_threads_on_two_cpus();
    EXPECT_THAT(samples.build().totals, ElementsAre(tally{1, 1000}, tally{2, 2000}, tally{4, 4000}));
    EXPECT_THAT(samples.build({}, {.merge_cpu = true}).totals, ElementsAre(tally{3, 3000}, tally{4, 4000}));
    EXPECT_THAT(samples.build({}, {.merge_tid = true}).totals, ElementsAre(tally{1, 1000}, tally{6, 6000}));
    EXPECT_THAT(samples.build({"tid:8"}).totals, ElementsAre(tally{4, 4000}));
}

TEST(profile_classes, a_cgroup_makes_one_only_if_its_recording_asks)
{
    for (const bool separate_cgroup : {false, true}) {
        labelled_samples samples;
        samples.record(clock_at(1000), separate_cgroup);
        samples.add("main", 1, {"cgroup=/a"});
        samples.add("main", 1, {"cgroup=/b"});
        EXPECT_EQ(samples.build().classes.size(), separate_cgroup ? 2U : 1U);
        EXPECT_EQ(samples.build({}, {.group_keys = {"cgroup"}}).classes.size(), 1U);
    }
}

TEST(profile_classes, periods_of_different_recordings_add_up_by_value)
{
    labelled_samples samples;
    samples.add("fine", 30);
    samples.record(clock_at(9000));
    samples.add("coarse", 10);

    const profile both = samples.build();
    EXPECT_THAT(both.totals, ElementsAre(tally{40, 120'000}));
    EXPECT_EQ(percent_of(both.rows[0].counts[0], both.totals[0]), 25);
    EXPECT_TRUE(weighs_unequally(both.events[0].summary));

    const profile one = samples.build({"count:9000"});
    EXPECT_THAT(one.totals, ElementsAre(tally{10, 90'000}));
    EXPECT_EQ(one.events[0].summary, clock_at(9000));
}

TEST(profile_classes, periods_of_one_recording_stay_apart)
{
    labelled_samples samples;
    samples.add("main", 90);
    samples.also_sample(clock_at(9000));
    samples.add("main", 10);
    samples.record(clock_at(3000));
    samples.add("main", 5);

    const profile all = samples.build();
    EXPECT_THAT(all.totals, ElementsAre(tally{90, 90'000}, tally{10, 90'000}, tally{5, 15'000}));
    EXPECT_EQ(terms_for_one_event(all), "count:1000 or count:3000 or count:9000");
    EXPECT_THAT(samples.build({"count:1000,3000"}).totals, ElementsAre(tally{95, 105'000}));
}

TEST(profile_classes, other_sides_and_masks_are_other_events)
{
    event user_only = clock_at(3000);
    user_only.kernel = false;
    event masked = clock_at(1000);
    masked.unit_mask = 1;
    labelled_samples samples;
    for (const event& counted : {clock_at(1000), clock_at(2000), user_only}) {
        samples.record(counted);
        samples.add("main", 1);
    }
    EXPECT_EQ(terms_for_one_event(samples.build()), "event:cpu-clock:u or event:cpu-clock:uk");
    samples.record(masked);
    samples.add("main", 1);
    EXPECT_EQ(samples.build().classes.size(), 3U);
    EXPECT_EQ(samples.build({}, {.merge_unit_mask = true}).classes.size(), 2U);
}

TEST(profile_groups, turn_their_axis_from_classes_into_rows)
{
    labelled_samples samples = two_threads_on_two_cpus();
    const profile by_cpu = samples.build({}, {.group_keys = {"cpu"}});
    EXPECT_THAT(samples_by_group_title(by_cpu), ElementsAre(Pair("cpu=0", 1), Pair("cpu=1", 6)));
    EXPECT_EQ(by_cpu.classes.size(), 2U); // the threads

    const profile by_both = samples.build({}, {.group_keys = {"thread", "cpu"}});
    EXPECT_THAT(samples_by_group_title(by_both),
                ElementsAre(Pair("thread=io, cpu=0", 1), Pair("thread=io, cpu=1", 2),
                            Pair("thread=worker, cpu=1", 4)));
    EXPECT_EQ(by_both.classes.size(), 1U);
}

TEST(profile_rows, each_list_holds_every_sample_once)
{
    labelled_samples samples;
    samples.add("main;parse", 1, {"thread=io"});
    samples.add("main;parse", 2, {"thread=worker"});
    samples.add("main", 4);
    samples.add("sleep", 8, {"idle=yes"});
    const profile sampled = samples.build({}, {.group_keys = {"thread"}});

    const auto sum = [](const auto& rows) {
        tallies all;
        for (const auto& row : rows)
            add_to(all, row.counts);
        return all;
    };
    tally in_stacks;
    for (const stack_row& row : sampled.stack_rows)
        in_stacks += row.amount;
    const tallies expected{{7, 7000}};
    EXPECT_EQ(sampled.totals, expected);
    EXPECT_EQ(sum(sampled.groups), expected);
    EXPECT_EQ(sum(sampled.image_rows), expected);
    EXPECT_EQ(sum(sampled.rows), expected);
    EXPECT_EQ(in_stacks, expected[0]);
    EXPECT_EQ(sampled.idle_samples, 8U);
    EXPECT_EQ(samples_by_group_title(sampled).at("[no thread]"), 4U);
    EXPECT_EQ(samples.build({}, {.include_idle = true}).totals[0].count, 15U);
}

TEST(profile_rows, labels_and_symbol_filters_narrow_the_totals)
{
    labelled_samples samples;
    samples.add("main;parse", 1, {"thread=io"});
    samples.add("main;parse", 2, {"thread=worker"});
    samples.add("main;solve", 4, {"thread=worker"});
    EXPECT_EQ(samples.build({"label:thread=w*"}).totals[0].count, 6U);
    const profile parsing = samples.build({"label:thread=w*"}, {.include_symbols = {"parse"}});
    EXPECT_EQ(parsing.totals[0].count, 2U);
    EXPECT_EQ(parsing.stack_rows.size(), 1U);
    EXPECT_THAT(samples.build({"label:thread=none"}).classes, IsEmpty());
}

TEST(label_advice, tells_of_folded_samples_only_for_keys_in_use)
{
    labelled_samples samples;
    samples.add("main", 1, {"thread=io", "user=root"});
    samples.add("main", 20, {"thread=[other]", "user=root"});
    samples.add("main", 300, {"thread=[other]", "user=www"});
    const auto warnings_for = [&](const strings& terms, const profile_options& options) {
        return label_warnings(samples.build(terms, options), parse_specification(terms).main, options);
    };
    EXPECT_THAT(warnings_for({}, {.group_keys = {"user"}}), IsEmpty());
    EXPECT_THAT(warnings_for({}, {.group_keys = {"thread"}}),
                ElementsAre(HasSubstr("320 samples have thread=[other]")));
    EXPECT_THAT(warnings_for({}, {.all_labels = true}),
                ElementsAre(HasSubstr("320 samples have thread=[other]")));
    EXPECT_THAT(warnings_for({"label:thread=io", "label:user=root"}, {}),
                ElementsAre(testing::StartsWith("20 samples have thread=[other]")));
}

} // namespace
} // namespace op
