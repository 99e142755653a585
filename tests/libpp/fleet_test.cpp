// The parts of a fleet that need no server.
#include "libop/fleet/row_binary.h"
#include "libpp/fleet/overlap_choice.h"
#include "libpp/push/oppush.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace op {
namespace {

/// Each of the collector's intervals lasts 10 ns, and has one sample. A stored interval's id is its index.
overlap_choice choose_among(const std::vector<interval_ids>& stored)
{
    std::vector<stored_range> ranges;
    for (size_t id = 0; id < stored.size(); ++id) {
        time_span span;
        u64 samples = 0;
        for (const interval_id& range : stored[id]) {
            span.widen({static_cast<i64>(10 * (100 * range.run + range.first)),
                        static_cast<i64>(10 * (100 * range.run + range.last + 1))});
            samples += range.last - range.first + 1;
        }
        for (const interval_id& range : stored[id])
            ranges.push_back({id, range, span, stored[id].size(), samples});
    }
    std::ranges::sort(ranges, {}, [](auto& one) { return std::pair(one.range.run, one.span.start); });
    return choose_among_overlaps([&](auto& use) { std::ranges::for_each(ranges, use); });
}

/// How often each of the collector's intervals is counted.
std::map<std::pair<u64, u64>, int> times_counted(const std::vector<interval_ids>& stored,
                                                 const overlap_choice& choice)
{
    std::map<std::pair<u64, u64>, int> times;
    for (size_t id = 0; id < stored.size(); ++id)
        for (const interval_id& range : stored[id])
            for (u64 number = range.first; number <= range.last; ++number)
                times[{range.run, number}] += choice.superseded.contains(id) ? 0 : 1;
    return times;
}

/// Merges a session's intervals at random, and adds the results to `stored`.
void push_merged_at_random(const interval_ids& session, std::vector<interval_ids>& stored)
{
    interval_ids open;
    const auto close = [&] {
        if (!open.empty() && std::ranges::count(stored, open) == 0)
            stored.push_back(open);
        open.clear();
    };
    for (const interval_id& run : session) {
        for (u64 number = run.first; number <= run.last; ++number) {
            if (*rc::gen::inRange(0, 100) % 3 == 0)
                close();
            append_ids(open, {{run.run, number, number}});
        }
    }
    close();
}

RC_GTEST_PROP(overlap_choice, any_merges_of_one_run_count_each_interval_once, ())
{
    std::vector<interval_ids> stored;
    for (int backups = *rc::gen::inRange(1, 5); backups > 0; --backups)
        push_merged_at_random({{1, 0, *rc::gen::inRange<u64>(0, 30)}}, stored);
    const overlap_choice choice = choose_among(stored);
    RC_ASSERT(choice.uncounted_samples == 0U);
    for (const auto& [interval, times] : times_counted(stored, choice))
        RC_ASSERT(times == 1);
}

RC_GTEST_PROP(overlap_choice, merges_across_restarts_never_count_twice_and_tell_of_a_loss, ())
{
    std::vector<interval_ids> stored;
    for (u64 later_run = 2, end = *rc::gen::inRange<u64>(3, 6); later_run < end; ++later_run)
        for (int pushes = *rc::gen::inRange(1, 3); pushes > 0; --pushes)
            push_merged_at_random({{1, 0, *rc::gen::inRange<u64>(0, 12)}, {later_run, 0, 5}}, stored);
    const overlap_choice choice = choose_among(stored);
    u64 missing = 0;
    for (const auto& [interval, times] : times_counted(stored, choice)) {
        RC_ASSERT(times <= 1);
        missing += times == 0 ? 1 : 0;
    }
    RC_ASSERT(missing <= choice.uncounted_samples);
}

TEST(overlap_choice, the_finer_form_counts_where_it_is_whole)
{
    EXPECT_THAT(choose_among({{{1, 0, 0}}, {{1, 1, 1}}, {{1, 0, 1}}}).superseded, testing::ElementsAre(2));
    EXPECT_THAT(choose_among({{{1, 0, 0}}, {{1, 1, 1}}, {{1, 0, 2}}}).superseded, testing::ElementsAre(0, 1));
}

TEST(overlap_choice, a_merge_across_a_restart_counts_if_nothing_else_holds_the_new_run)
{
    const overlap_choice choice =
        choose_among({{{1, 0, 0}}, {{1, 1, 1}}, {{1, 2, 2}}, {{1, 0, 1}, {2, 0, 4}}});
    EXPECT_EQ(choice, (overlap_choice{{0, 1}, 0}));
}

TEST(overlap_choice, numbers_that_are_used_again_at_another_time_are_other_samples)
{
    const std::vector<stored_range> ranges = {{0, {1, 5, 5}, {50, 60}}, {1, {1, 5, 5}, {900, 910}}};
    EXPECT_EQ(choose_among_overlaps([&](auto& use) { std::ranges::for_each(ranges, use); }),
              overlap_choice());
}

TEST(pushing, pauses_double_up_to_a_bound_and_differ_between_devices)
{
    EXPECT_EQ(pause_after(1, 1), second);
    EXPECT_EQ(pause_after(4, 1), 8 * second);
    EXPECT_EQ(pause_after(4, 0), 4 * second);
    EXPECT_EQ(pause_after(1'000'000, 1), 1024 * second);
}

RC_GTEST_PROP(row_binary, rows_come_back_however_the_stream_is_cut, (const std::vector<std::string>& texts))
{
    using row = std::tuple<u64, std::string, std::vector<i64>>;
    std::vector<row> sent, received;
    byte_writer stream;
    for (const std::string& text : texts) {
        sent.emplace_back(text.size(), text, std::vector<i64>(500 * text.size(), -7));
        std::apply([&](auto&... columns) { row_binary::put_columns(stream, columns...); }, sent.back());
        if (stream.data.size() > 400'000)
            break;
    }
    row_binary::row_splitter<u64, std::string, std::vector<i64>> rows(
        [&](auto... columns) { received.emplace_back(std::move(columns)...); });
    const size_t piece = *rc::gen::inRange<size_t>(1000, 20000);
    for (size_t at = 0; at < stream.data.size(); at += piece)
        rows.feed(std::string_view(stream.data).substr(at, piece));
    RC_ASSERT(rows.finish());
    RC_ASSERT(received == sent);
    rows.feed("x");
    RC_ASSERT(!rows.finish());
}

} // namespace
} // namespace op
