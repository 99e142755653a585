#include "libpp/output/difference.h"
#include "libpp/select/times.h"
#include "libutil++/os/process.h"

#include <ctime>
#include <random>

#include <gtest/gtest.h>

namespace op {
namespace {

TEST(layout, percentages_are_seven_wide)
{
    for (const auto& [value, text] :
         {std::pair(0.0, "      0"), {0.00093, "9.3e-04"}, {9.86964, " 9.8696"}, {99.99999, "100.000"}})
        EXPECT_EQ(format_percent(value), text);
}

TEST(times, are_taken_in_each_form)
{
    setenv("TZ", "XXX-1", 1);
    tzset();
    constexpr i64 midnight = 1'769'814'000 * second,
                  now = midnight + 11'700 * second; // 2026-01-31 03:15, an hour east
    for (const char* text :
         {"5m", "5 min ago", "03:10", "2026-01-31 03:10", "2026-01-31T02:10:00Z", "@1769825400"})
        EXPECT_EQ(parse_time_range(text, "", now).since, now - 300 * second) << text;
    EXPECT_EQ(format_time(parse_time_range("23:00", "", now).since), "2026-01-30 23:00:00");
    EXPECT_EQ(format_time(parse_time_range("03:10", "03:20", now).until), "2026-01-31 03:20:00");
    for (const char* text : {"10", "25:00", "2026-02-30", "01/02/2026"})
        EXPECT_THROW(parse_time_range(text, "", now), std::runtime_error) << text;
}

TEST(significance, chance_raises_an_alarm_in_under_one_comparison_of_twenty)
{
    std::mt19937 chance(1);
    std::discrete_distribution<size_t> function(50, 1, 51, [](double rank) { return 1 / rank; });
    int alarms = 0;
    for (int round = 0; round < 200; ++round) {
        u64 counts[2][50] = {};
        for (int sample = 0; sample < 2000; ++sample)
            ++counts[sample % 2][function(chance)];
        bool alarm = false;
        for (size_t i = 0; i < 50; ++i)
            alarm = alarm || differs_significantly(counts[0][i], 1000, counts[1][i], 1000, 50);
        alarms += alarm ? 1 : 0;
    }
    EXPECT_LE(alarms, 10);
    EXPECT_TRUE(differs_significantly(500, 1000, 600, 1000, 50));
}

} // namespace
} // namespace op
