#include "libutil++/base/quantity.h"
#include "libutil++/base/range_map.h"
#include "libutil++/base/text_width.h"
#include "tests/fixtures.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace op {
namespace {

TEST(text, only_harmless_characters_are_printed_as_they_are)
{
    EXPECT_EQ(printable("caf\xc3\xa9 \x1b[0m\n\xff\xc2\x9b\xc0\x80"),
              "caf\xc3\xa9 \\x1b[0m\\x0a\\xff\\xc2\\x9b\\xc0\\x80");
}

TEST(text, lines_end_at_lf_crlf_or_cr)
{
    strings lines;
    for (std::string_view rest = "a\nb\r\nc\r\rd\n\re"; !rest.empty();)
        lines.emplace_back(take_line(rest));
    EXPECT_EQ(lines, (strings{"a", "b", "c", "", "d", "", "e"}));
}

TEST(quantities, are_read_as_people_type_them)
{
    EXPECT_EQ(parse_duration(" 1h 30M"), 5400 * second);
    EXPECT_EQ(parse_duration("1 day 2 Hours 3 minutes"), 93'780 * second);
    EXPECT_EQ(parse_duration("2 fortnights"), std::nullopt);
    EXPECT_EQ(parse_duration("ten"), std::nullopt);
    EXPECT_EQ(parse_size("", "1.5 mb"), 1536U << 10);
    EXPECT_EQ(parse_number_list("", "5, 0-2,1"), (std::vector<i32>{0, 1, 2, 5}));
    EXPECT_THROW(parse_number_list("", "0-2000000000"), error);
}

RC_GTEST_PROP(address_map, agrees_with_an_array, (const std::vector<std::tuple<u8, u8, u8>>& changes))
{
    range_map<int> map;
    std::array<int, 256> model{};
    for (const auto& [start, end, value] : changes) {
        const bool assigns = value % 4 != 0; // a quarter of the changes erase
        if (assigns)
            map.assign(start, end, value);
        else if (start < end)
            map.erase(start, end);
        for (size_t at = start; at < end; ++at)
            model[at] = assigns ? value : 0;
    }
    for (size_t at = 0; at < model.size(); ++at)
        RC_ASSERT((map.find(at) ? map.find(at)->value : 0) == model[at]);
}

TEST(text_width, counts_and_cuts_by_columns)
{
    EXPECT_EQ(columns_of(""), 0U);
    EXPECT_EQ(columns_of("gr\u00f6\u6f22"), 5U);
    EXPECT_EQ(with_end_cut("abcdef", 6), "abcdef");
    EXPECT_EQ(with_end_cut("a\u6f22\u5b57bcd", 7), "a\u6f22...");
    EXPECT_EQ(with_start_cut("abc\u6f22\u5b57d", 7), "...\u5b57d");
    EXPECT_EQ(with_end_cut("abcdef", 2), "..");
    EXPECT_EQ(wrapped_lines("one two  three-and-more x", 7), (strings{"one two", "three-a", "nd-more", "x"}));
    EXPECT_EQ(wrapped_lines("", 7), strings{""});
}

} // namespace
} // namespace op
