#include "libop/session/records.h"
#include "libpp/select/timeline.h"
#include "libutil++/os/process.h"

#include <gtest/gtest.h>

namespace op {
namespace {

/// Each pair is a start and an end, in milliseconds.
std::vector<time_span> spans_in_ms(std::initializer_list<std::pair<i64, i64>> pairs)
{
    std::vector<time_span> spans;
    for (const auto& [start, end] : pairs)
        spans.push_back({start * millisecond, end * millisecond});
    return spans;
}

TEST(timeline, has_slices_that_fill_their_interval_whatever_borders_are_stored)
{
    const interval_record record{.span = {10, 50}, .slice_borders = {5, 20, 15, 40, 60}};
    EXPECT_TRUE(record.slices() ==
                (std::vector<time_span>{{10, 10}, {10, 20}, {20, 20}, {20, 40}, {40, 50}, {50, 50}}));
}

TEST(timeline, joins_slivers_to_their_neighbours_but_not_across_gaps)
{
    const auto slices =
        spans_in_ms({{1, 3}, {3, 103}, {103, 203}, {203, 210}, {210, 211}, {211, 311}, {900, 901}});
    EXPECT_TRUE(timeline_of(slices) == spans_in_ms({{1, 103}, {103, 210}, {210, 311}, {900, 901}}));
}

TEST(timeline, has_at_most_120_slots_and_no_fewer_than_short_intervals_allow)
{
    std::vector<time_span> slices;
    for (i64 number = 1; number <= 1000; ++number)
        slices.push_back({10 * number * millisecond, 10 * (number + 1) * millisecond});
    const std::vector<time_span> slots = timeline_of(slices);
    ASSERT_EQ(slots.size(), 120U);
    EXPECT_EQ(slots.front().start, slices.front().start);
    EXPECT_EQ(slots.back().end, slices.back().end);
    for (size_t number = 1; number < slots.size(); ++number)
        EXPECT_EQ(slots[number].start, slots[number - 1].end);
}

} // namespace
} // namespace op
