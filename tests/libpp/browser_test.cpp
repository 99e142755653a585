#include "libpp/browse/code_pages.h"
#include "tests/libpp/browsed_samples.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace op::browse {
namespace {

class browsing : public testing::Test {
protected:
    browsing()
    {
        samples.add("main;parse;scan", 50, {"thread=io"});
        samples.add("main;parse", 10, {"thread=io"});
        samples.add("main;walk;walk;walk;scan", 25, {"thread=worker"});
        samples.add("main;walk", 15);
    }

    labelled_samples samples;
};

TEST_F(browsing, lists_self_and_total_and_sorts_by_either)
{
    driven_browser user(samples.build());
    EXPECT_EQ(user.rows(), (strings{"75 75.00% 75.00% mod scan", "15 15.00% 40.00% mod walk",
                                    "10 10.00% 60.00% mod parse", "0 0.00% 100.00% mod main"}));
    EXPECT_EQ(user.type("o").selected(), "0 0.00% 100.00% mod main");
    EXPECT_EQ(user.type("r").selected(), "15 15.00% 40.00% mod walk");
}

TEST_F(browsing, counts_a_recursive_call_once_in_each_stack)
{
    driven_browser user(samples.build());
    EXPECT_EQ(user.type("j\r").rows(),
              (strings{"Callers", "25 25.00% mod walk", "40 40.00% mod main",
                       "Function, with all that it calls", "40 40.00% mod walk", "15 15.00% mod (self)",
                       "Callees", "25 25.00% mod scan", "25 25.00% mod walk"}));
}

TEST_F(browsing, walks_up_and_down_and_back_to_the_same_row)
{
    driven_browser user(samples.build());
    EXPECT_EQ(user.type("\rk\r").title(), "Callers and callees of parse");
    EXPECT_EQ(user.type("G\r").title(), "Callers and callees of scan");
    EXPECT_EQ(user.type("hh").selected(), "50 50.00% mod parse");
    EXPECT_EQ(user.type("\177\033").title(), "Images");
    EXPECT_EQ(user.type("\033").title(), "Images");
    EXPECT_FALSE(user.viewer.has_quit());
}

TEST_F(browsing, filters_by_a_label_until_the_user_goes_back)
{
    driven_browser user(samples.build());
    EXPECT_EQ(user.type("L\r").rows(),
              (strings{"60 60.00% io", "25 25.00% worker", "15 15.00% [no thread]"}));
    EXPECT_EQ(user.type("\r").title(), "[thread=io] Symbols");
    EXPECT_EQ(user.selected(), "50 83.33% 83.33% mod scan");
    EXPECT_EQ(user.type("hG\r").selected(), "15 100.00% 100.00% mod walk");
    EXPECT_EQ(user.type("x").rows().size(), 4U);
}

TEST_F(browsing, searches_as_people_type)
{
    driven_browser user(samples.build());
    EXPECT_EQ(user.type("/ WALK|p*se \r").rows(),
              (strings{"15 15.00% 40.00% mod walk", "10 10.00% 60.00% mod parse"}));
    EXPECT_EQ(user.line(1), "Symbols 2 found, 25.00% self");
    EXPECT_EQ(user.type("n\033").rows().size(), 4U);
    EXPECT_EQ(user.selected(), "10 10.00% 60.00% mod parse");
    EXPECT_EQ(user.type("/q").line(2), "Nothing matches q");
    EXPECT_FALSE(user.viewer.has_quit());
    EXPECT_EQ(user.type("\033I/scan\r\r").title(), "Callers and callees of scan");
}

TEST_F(browsing, undoes_an_escape_that_was_withdrawn)
{
    driven_browser user(samples.build());
    user.type("j\033");
    user.viewer.press({key_kind::escape_withdrawn});
    EXPECT_EQ(user.type("j").selected(), "10 10.00% 60.00% mod parse");
}

TEST_F(browsing, keeps_the_users_place_by_name_through_updates)
{
    driven_browser user(samples.build(), {.is_live = true});
    samples.add("main;other", 900);
    user.update(samples.build());
    EXPECT_EQ(user.selected(), "900 90.00% 90.00% mod other"); // a cursor that was never moved stays on top

    user.type("jjj");
    user.update(profile());
    EXPECT_EQ(user.title(), "Waiting for samples.");
    samples.add("main;parse", 1000);
    user.update(samples.build());
    EXPECT_EQ(user.selected(), "1010 50.50% 53.00% mod parse");

    user.type("\r");
    user.update(samples.build({"label:thread=worker"}));
    EXPECT_EQ(user.line(2), "It has no samples in this interval.");
    user.update(samples.build());
    EXPECT_EQ(user.title(), "Callers and callees of parse");
}

TEST_F(browsing, keeps_events_apart)
{
    samples.also_sample({.name = "page-faults", .count = 1});
    samples.add("main;parse", 7);
    driven_browser user(samples.build());
    EXPECT_EQ(user.rows().size(), 4U);
    EXPECT_EQ(user.type("e").rows(), (strings{"7 100.00% 100.00% mod parse", "0 0.00% 100.00% mod main"}));
    EXPECT_EQ(user.type("e").rows().size(), 4U);
}

TEST(live_updates, close_the_files_that_no_profile_uses)
{
    image_opener opener{search_places()};
    const auto open = [&](const char* path) {
        return opener.open({{.name = path}}, {}, /*wants_files=*/false);
    };
    const std::shared_ptr<opened_image> used = open("/absent/used");
    const std::weak_ptr<opened_image> unused = open("/absent/unused");
    opener.close_unused(2);
    EXPECT_FALSE(unused.expired());
    opener.close_unused(1);
    EXPECT_TRUE(unused.expired());
    EXPECT_EQ(open("/absent/used"), used);
}

TEST(shown_code, has_no_control_characters)
{
    EXPECT_EQ(shown_code("\ta\t日本\tb\033[2J\xff"), "    a   日本    b\\x1b[2J\\xff");
}

/// For one screen of a window of that size.
void assert_fits(const screen& drawn, window_size size)
{
    RC_ASSERT(drawn.lines.size() == size.height);
    RC_ASSERT(drawn.cursor_line < size.height && drawn.cursor_column < size.width);
    for (const screen_line& line : drawn.lines) {
        size_t end = 0;
        for (const text_run& run : line.runs) {
            RC_ASSERT(run.column >= end && printable(run.text) == run.text);
            end = run.column + columns_of(run.text);
        }
        RC_ASSERT(end <= size.width);
    }
}

RC_GTEST_PROP(any_keys, give_a_safe_screen_that_fits_any_window, ())
{
    labelled_samples samples;
    samples.add("main;\033]0,title\a;日本語の名前がとても長い関数", 5, {"thread=\033[2J\xff\n"});
    samples.add("main;" + std::string(300, 'x'), 3, {"thread=日本語"});
    for (u64 count = 1; count < 30; ++count)
        samples.add(strf("main;f{};main", count), count);
    driven_browser user(samples.build(),
                        {.how = {.debug_info = true, .show_address = true}, .is_live = true});
    const std::string keys = "\r\r\r\033\177\tjjkgG b/nN<>ISL!?csawfeorixp\xe6\x97";
    window_size size;
    for (int step = 0; step < 40; ++step) {
        if (step % 8 == 0)
            size = {*rc::gen::inRange<size_t>(1, 200), *rc::gen::inRange<size_t>(1, 50)};
        user.viewer.resize(size);
        assert_fits(user.type(std::string(1, *rc::gen::elementOf(keys))).viewer.draw(), size);
    }
}

} // namespace
} // namespace op::browse
