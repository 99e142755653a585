#include "daemon/count/stack_counter.h"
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
    std::map<std::pair<u32, u64>, tally> wanted;
    // Around the limits of what fits one word.
    const u32 contexts[] = {0, 1, (1 << 20) - 1, 1 << 20};
    const u64 bases[] = {0, (u64{1} << 44) - 500, UINT64_MAX - 1000};
    const tally amounts[] = {{1, 1}, {1, 1}, {1, 1}, {1, 7}, {3, 3}};
    for (int i = 0; i < 100'000; ++i) {
        const count_table::entry e{contexts[random() % 4], bases[random() % 3] + random() % 1000,
                                   amounts[i < 70'000 ? 0 : random() % 5]};
        if (i % 1000 == 999)
            table.add({e});
        else
            table.add(e.context, e.place, e.amount);
        wanted[{e.context, e.place}] += e.amount;
    }
    std::vector<count_table::entry> entries;
    entries.reserve(wanted.size());
    for (const auto& [key, amount] : wanted)
        entries.push_back({key.first, key.second, amount});
    EXPECT_TRUE(table.entries() == entries);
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
                        test_info(), default_max_size, 0);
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
