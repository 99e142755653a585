// JIT names that are stored after the samples which they name.
#include "libop/session/merge.h"
#include "libop/session/segment_reader.h"
#include "tests/fixtures.h"

#include <gmock/gmock.h>

namespace op {
namespace {

interval interval_with_jit_code(u64 number, u64 instance, std::string_view name)
{
    interval made = test_interval(number, 0);
    image code{image_kind::anonymous, "anon"};
    code.instance = instance;
    image_samples& held = made.samples.images[made.samples.image_number(code)];
    if (name.empty())
        held.counts.add(0, 0x1000, test_info().events[0].tally_of(2));
    else
        held.symbols[0x1000] = {{link_address(0x1000), 8, std::string(name)}};
    return made;
}

strings names_until(const scratch& place, i64 until)
{
    session_contents contents;
    time_range range;
    range.until = until;
    read_session(place.path(), {range}, contents);
    EXPECT_EQ(contents.samples.total(), 2U);
    strings names;
    for (const image_samples& one : contents.samples.images)
        for (const auto& [start, saved] : one.symbols)
            names.push_back(saved.function.name);
    return names;
}

TEST(late_names, reach_a_report_that_ends_before_their_segment)
{
    const scratch place;
    const interval all[] = {interval_with_jit_code(0, 1, ""),
                            interval_with_jit_code(1, 2, "of another process"),
                            interval_with_jit_code(2, 1, "late")};
    for (const interval& one : all)
        session_writer(place.open(), test_info()).commit({&one, 1});
    EXPECT_THAT(names_until(place, all[0].span.end - 1), testing::ElementsAre("late"));
}

TEST(late_names, survive_a_merge)
{
    const scratch place;
    std::vector<interval> all = {interval_with_jit_code(0, 1, "")};
    for (u64 number = 1; number < 8; ++number)
        all.push_back(interval_with_jit_code(number, number == 7 ? 1 : 2, "late"));
    session_writer writer(place.open(), test_info());
    writer.commit(all);
    const std::optional<segment_entry> merged = merge_segments(place.open(), writer.contents().segments, 99);
    ASSERT_TRUE(merged);
    strings damage;
    loaded_samples samples;
    image code{image_kind::anonymous, "anon"};
    code.instance = 1;
    samples.image_number(code);
    read_jit_names(segment_index(place.open(), {}, merged.value_or(segment_entry()), damage), samples);
    ASSERT_EQ(samples.images.size(), 1U);
    EXPECT_EQ(samples.images[0].symbols.at(0x1000).function.name, "late");
}

} // namespace
} // namespace op
