#include "libpp/output/folded_name.h"
#include "libpp/output/layout.h"
#include "libpp/output/significance.h"
#include "libpp/select/times.h"
#include "libutil++/os/process.h"

#include <ctime>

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
    for (const char* text : {"5m", "5 min ago", "03:10", "2026-01-31 03:10", "2026-01-31T02:10:00Z",
                             "@1769825400", "5 minutes ago", "300 Seconds AGO", "today 03:10", "02:10 UTC",
                             "2026-01-31 02:10:00 UTC", "Sat 2026-01-31 03:10:00", "2026-01-30T21:10-05:00",
                             "2026-01-31 04:10 +0200", "2026-01-31T02:10:00.000z"})
        EXPECT_EQ(parse_time_range(text, "", now).since, now - 300 * second) << text;
    EXPECT_EQ(format_time(parse_time_range("23:00", "", now).since), "2026-01-30 23:00:00");
    EXPECT_EQ(format_time(parse_time_range("03:10", "03:20", now).until), "2026-01-31 03:20:00");
    EXPECT_EQ(parse_time_range("today", "", now).since, midnight);
    EXPECT_EQ(parse_time_range("2026-01-31", "", now).since, midnight);
    EXPECT_EQ(parse_time_range("2026-01-31 -0100", "", now).since, midnight + 7200 * second);
    EXPECT_EQ(parse_time_range("Yesterday", "", now).since, midnight - 86'400 * second);
    EXPECT_EQ(parse_time_range("2026-01-31T02:15:00.123Z", "", now).since, now + 123 * millisecond);
    for (const char* text :
         {"10", "ago", "utc", "today 25:00", "03:10.5", "25:00", "2026-02-30", "01/02/2026"})
        EXPECT_THROW(parse_time_range(text, "", now), std::runtime_error) << text;
}

TEST(time_covered, leaves_out_gaps_and_counts_shared_time_once)
{
    const auto sampled_time = [](std::vector<std::vector<time_span>> sessions) {
        return session_contents{.intervals = std::move(sessions)}.sampled_time();
    };
    EXPECT_EQ(sampled_time({{{100, 103}, {1'000'000, 1'000'002}}}), 5);      // the clock was set forward
    EXPECT_EQ(sampled_time({{{100, 110}, {105, 115}}}), 20);                 // and back
    EXPECT_EQ(sampled_time({{{100, 110}}, {{105, 115}}, {{200, 201}}}), 16); // three machines
}

TEST(folded_names, change_only_where_a_tool_would_misread_them)
{
    for (const char* name : {"main", "rule7", "7", "f(int, char)", "operator-", "a 1b", "#hash", "caf\u00e9"})
        EXPECT_EQ(folded_name(name), name);
    for (const auto& [name, folded] : {std::pair("rule 7", "rule_7"),
                                       {"v 1.5 ", "v_1.5"},
                                       {"a 1 2", "a 1_2"},
                                       {"rule\u00a07", "rule_7"},
                                       {"a\u2028b", "a b"},
                                       {"La/B;::c", "La/B:::c"},
                                       {"get_[i]", "get_(i)"},
                                       {"--", "[--]"},
                                       {"# x", "[# x]"},
                                       {" ", "[]"}})
        EXPECT_EQ(folded_name(name), folded);
}

/// The p-values are those of the chi-squared test with Yates's correction, on the table of hits and misses.
TEST(significance, the_limit_is_a_p_value_of_one_percent_shared_among_the_tests)
{
    EXPECT_FALSE(differs_significantly({500, 1000}, {558, 1000}, 1));  // p = 0.0107
    EXPECT_TRUE(differs_significantly({500, 1000}, {559, 1000}, 1));   // p = 0.0094
    EXPECT_TRUE(differs_significantly({559, 1000}, {500, 1000}, 1));   // a fall counts too
    EXPECT_FALSE(differs_significantly({20, 1000}, {148, 4000}, 1));   // p = 0.0102
    EXPECT_TRUE(differs_significantly({20, 1000}, {149, 4000}, 1));    // p = 0.0093
    EXPECT_FALSE(differs_significantly({500, 1000}, {583, 1000}, 50)); // p = 0.0117 / 50
    EXPECT_TRUE(differs_significantly({500, 1000}, {584, 1000}, 50));  // p = 0.0098 / 50
    EXPECT_FALSE(differs_significantly({0, 0}, {584, 1000}, 1));
}

} // namespace
} // namespace op
