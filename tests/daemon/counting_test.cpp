#include "daemon/count/stack_counter.h"
#include "daemon/count/time_slicer.h"
#include "daemon/store/session_store.h"
#include "libop/session/session_reader.h"
#include "tests/fixtures.h"

#include <random>

#include <gtest/gtest.h>

namespace op {
namespace {

TEST(count_table, holds_the_sums_of_a_plain_map)
{
    std::mt19937_64 random(1);
    count_table table;
    std::map<std::tuple<u32, u32, u64>, tally> wanted;
    // Around the limits of what fits one word.
    const u32 contexts[] = {0, 1, (1 << 16) - 1, 1 << 16};
    const u64 bases[] = {0, (u64{1} << 40) - 500, UINT64_MAX - 1000};
    const tally amounts[] = {{1, 1}, {1, 1}, {1, 1}, {1, 7}, {3, 3}};
    for (int i = 0; i < 100'000; ++i) {
        const count_table::entry e{
            contexts[random() % 4], random() % 2 == 0 ? 0 : count_table::most_slices - 1,
            bases[random() % 3] + random() % 1000, amounts[i < 70'000 ? 0 : random() % 5]};
        if (i % 1000 == 999)
            table.add({e});
        else
            table.add(e.context, e.place, e.amount, e.slice);
        wanted[{e.context, e.slice, e.place}] += e.amount;
    }
    std::vector<count_table::entry> entries;
    entries.reserve(wanted.size());
    for (const auto& [key, amount] : wanted)
        entries.push_back({std::get<0>(key), std::get<1>(key), std::get<2>(key), amount});
    EXPECT_TRUE(table.entries() == entries);
}

TEST(time_slicer, deals_a_wait_out_to_the_slices_that_it_lasted_through)
{
    constexpr u64 start = 5'000'000'000, tenth = 100'000'000;
    time_slicer slicer(true);
    EXPECT_EQ(slicer.slice_at(start), 1U);
    EXPECT_EQ(slicer.slice_at(start + 2 * tenth), 3U);
    EXPECT_EQ(slicer.slice_at(start + tenth - 1), 1U);
    EXPECT_EQ(slicer.slice_at(start - 1), 0U);
    std::map<u32, tally> parts;
    for (const time_slicer::part& part : slicer.parts_of_wait({1, 2 * tenth}, start + 3 * tenth + 7))
        parts[part.slice] += part.amount;
    EXPECT_TRUE(parts == (std::map<u32, tally>{{2, {0, tenth - 7}}, {3, {0, tenth}}, {4, {1, 7}}}));
    EXPECT_EQ(slicer.take_borders().back(), start + 4 * tenth);

    // After an hour a slice lasts minutes, and no interval has more than fit a table.
    EXPECT_EQ(slicer.slice_at(start + 32'000 * tenth), 1U);
    EXPECT_EQ(slicer.slice_at(start + 33'999 * tenth), 1U);
    time_slicer of_endless_interval(true);
    of_endless_interval.slice_at(start);
    EXPECT_EQ(of_endless_interval.slice_at(INT64_MAX), count_table::most_slices - 1);
    EXPECT_EQ(time_slicer(false).slice_at(start), 0U);
}

TEST(stack_counter, holds_each_stack_once_with_its_count)
{
    using offsets = std::vector<u64>;
    std::mt19937_64 random(2);
    sample_set samples;
    stack_counter counter;
    std::map<std::pair<u32, offsets>, u64> wanted, found;
    std::vector<frame> stack;
    for (int i = 0; i < 20'000; ++i) {
        stack.erase(stack.begin(), stack.end() - static_cast<std::ptrdiff_t>(random() % (stack.size() + 1)));
        for (u64 calls = random() % 4 + (stack.empty() ? 1 : 0); calls != 0; --calls)
            stack.insert(stack.begin(), {static_cast<u32>(random() % 2), file_offset(random() % 3)});
        const auto context = static_cast<u32>(random() % 3 * 32); // two of these share their last path
        counter.add(samples, context, {1, 1}, stack);
        offsets path;
        for (const frame& f : stack)
            path.push_back(f.where.bits() * 2 + f.image);
        ++wanted[{context, path}];
    }
    counter.finish(samples);
    for (const auto& entry : samples.stack_counts.entries()) {
        offsets path;
        for (auto node = static_cast<u32>(entry.place); node != 0; node = samples.stacks[node].parent) {
            const frame f = samples.frames[samples.stacks[node].label];
            path.push_back(f.where.bits() * 2 + f.image);
        }
        ASSERT_TRUE(found.try_emplace({entry.context, path}, entry.amount.count).second);
    }
    EXPECT_TRUE(found == wanted);
    EXPECT_EQ(samples.frames.size(), 6U);
}

TEST(session_store, does_not_take_repeated_samples_for_a_lack_of_room)
{
    const scratch place;
    bool is_writable = false;
    session_store store([&] { return is_writable ? place.open() : throw error("the disk is full"); },
                        {test_info(), default_max_size});
    u64 total = 0;
    for (u64 number = 0; number < 8; ++number) {
        interval one = test_interval(number, 1000);
        const count_table::entry flat = one.samples.images[0].counts.entries()[0],
                                 stack = one.samples.stack_counts.entries()[0];
        for (int i = 0; i < 18'000; ++i) {
            one.samples.images[0].counts.add(flat.context, flat.place, {1, 1});
            one.samples.stack_counts.add(stack.context, stack.place, {1, 1});
        }
        total += one.samples.total();
        EXPECT_THROW(store.store({std::move(one.samples), std::vector<file_reference>(3)}, one.span, true),
                     error);
    }
    is_writable = true;
    store.store({}, {}, true);
    session_contents stored;
    read_session(place.path(), {}, stored);
    EXPECT_EQ(stored.samples.total(), total);
}

} // namespace
} // namespace op
