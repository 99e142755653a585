#include "libpp/select/times.h"
#include "tests/fixtures.h"

#include <ctime>

#include <gtest/gtest.h>

namespace op {
namespace {

/// Runs in central European time, whose clocks go from 02:00 to 03:00 on 2026-03-29.
class times_in_europe : public testing::Test {
protected:
    void SetUp() override
    {
        if (const char* zone = getenv("TZ"))
            earlier_zone_ = zone;
        setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
        tzset();
    }

    void TearDown() override
    {
        if (earlier_zone_)
            setenv("TZ", earlier_zone_->c_str(), 1);
        else
            unsetenv("TZ");
        tzset();
    }

    /// GNU date's reading of the text.
    static i64 by_date(const std::string& text)
    {
        const std::string printed = output_of(strf("date -d '{}' +%s%N", text));
        return static_cast<i64>(parse_number(trim(printed)).value_or(0));
    }

private:
    std::optional<std::string> earlier_zone_;
};

TEST_F(times_in_europe, a_date_is_read_as_gnu_date_reads_it)
{
    for (const char* text : {"2026-01-31", "2026-07-01 12:00", "2026-03-29 01:59:59", "2026-03-29 03:00:00",
                             "2024-02-29T23:59:59,25", "Wed 2026-07-01 12:00:00 UTC",
                             "2026-07-01 12:00 +05:30", "2026-12-31T23:30-0800", "@1234567890"})
        EXPECT_EQ(parse_time_range(text, "", 0).since, by_date(text)) << text;
}

TEST_F(times_in_europe, yesterday_is_a_day_of_the_calendar_and_not_24_hours)
{
    const i64 now = by_date("2026-03-29 12:00");
    EXPECT_EQ(parse_time_range("yesterday 12:00", "", now).since, by_date("2026-03-28 12:00"));
    EXPECT_EQ(parse_time_range("13:00", "", now).since, by_date("2026-03-28 13:00"));
    EXPECT_EQ(parse_time_range("24h", "", now).since, by_date("2026-03-28 11:00"));
}

TEST_F(times_in_europe, a_range_of_two_times_of_day_may_cross_midnight)
{
    const time_range night = parse_time_range("23:00", "01:00", by_date("2026-07-02 09:00"));
    EXPECT_EQ(night.since, by_date("2026-07-01 23:00"));
    EXPECT_EQ(night.until, by_date("2026-07-02 01:00"));
    EXPECT_EQ(format_time(night.until), "2026-07-02 01:00:00");
}

TEST_F(times_in_europe, a_backward_range_and_what_is_no_time_are_refused)
{
    const i64 now = by_date("2026-07-02 09:00");
    EXPECT_THROW(parse_time_range("5m", "10m", now), error);
    for (const char* text : {"-", "@", "@x", " ago", "2025-02-29", "9999-01-01", "12:00 +", "someday 12:00"})
        EXPECT_THROW(parse_time_range(text, "", now), error) << text;
}

TEST_F(times_in_europe, days_start_at_local_midnight_and_an_interval_goes_by_its_midpoint)
{
    constexpr i64 day = 24 * 3600 * second;
    const i64 midnight = by_date("2026-07-02 00:00");
    const time_span before{midnight - 20 * second, midnight - 2 * second};
    const time_span mostly_after{midnight - 2 * second, midnight + 8 * second};
    const time_span at_noon{midnight + day / 2, midnight + day / 2 + second};
    const std::vector<std::vector<time_span>> expected{{before}, {mostly_after, at_noon}};
    EXPECT_EQ(group_into_periods({before, mostly_after, at_noon}, day), expected);
}

} // namespace
} // namespace op
