// The store with a write interval, as --preset=field has it.
#include "daemon/store/session_store.h"
#include "libop/model/rare_samples.h"
#include "tests/stored_samples.h"

#include <random>

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace op {
namespace {

class sparing_store : public testing::Test {
protected:
    void give(interval next, bool force = false)
    {
        given_ += next.samples.total();
        const size_t images = next.samples.images.size();
        store_.store({std::move(next.samples), std::vector<file_reference>(images)}, next.span, force);
    }
    u64 stored() const
    {
        return place_.open().status("manifest") ? contents_at(place_.path()).samples.total() : 0;
    }

    static constexpr u64 busy = 100, idle = 1, per_write = 6; // places in an interval; intervals
    const scratch place_;
    bool is_writable_ = true;
    u64 given_ = 0;
    session_store store_{[this] { return is_writable_ ? place_.open() : throw error("the disk is full"); },
                         {test_info(), default_max_size, 0, per_write * 10 * second, 30 * second}};
};

TEST_F(sparing_store, writes_once_in_a_write_interval_and_when_it_is_told_to)
{
    for (u64 number = 0; number < 2 * per_write + 1; ++number) {
        give(test_interval(number, busy));
        EXPECT_EQ(stored(), (number + 1) / per_write * per_write * 2 * busy);
    }
    store_.store({}, {}, true);
    EXPECT_EQ(stored(), given_);
    EXPECT_EQ(list_intervals(place_.path(), {}).size(), 3U);
}

TEST_F(sparing_store, keeps_idle_time_in_memory_until_there_is_work)
{
    u64 number = 0;
    for (; number < 100 * per_write; ++number)
        give(test_interval(number, idle));
    EXPECT_EQ(stored(), 0U);
    for (; number < 101 * per_write; ++number)
        give(test_interval(number, busy));
    EXPECT_EQ(stored(), given_);
    const std::vector<time_span> spans = list_intervals(place_.path(), {});
    ASSERT_EQ(spans.size(), 2U);
    EXPECT_EQ(spans[1].length(), 60 * second);
}

TEST_F(sparing_store, does_not_join_across_a_step_of_the_clock)
{
    for (const u64 number : {0, 1, 1'000'000, 1'000'001, 1'000'002, 1'000'003})
        give(test_interval(number, busy));
    EXPECT_EQ(contents_at(place_.path()).sampled_time(), 60 * second);
}

TEST_F(sparing_store, tells_of_a_full_disk_until_it_has_written_all)
{
    is_writable_ = false;
    for (u64 number = 0; number + 1 < per_write; ++number)
        give(test_interval(number, busy));
    EXPECT_THROW(give(test_interval(per_write - 1, busy)), error);
    is_writable_ = true;
    EXPECT_THROW(give(test_interval(per_write, busy)), error);
    EXPECT_EQ(stored(), 0U);
    give(test_interval(per_write + 1, busy), /*force=*/true);
    EXPECT_EQ(stored(), given_);
}

TEST_F(sparing_store, has_the_last_intervals_for_a_snapshot)
{
    sample_set last_three;
    for (u64 number = 0; number < per_write + 1; ++number) {
        give(test_interval(number, busy));
        if (number + 2 >= per_write)
            last_three.add(test_interval(number, busy).samples);
    }
    const scratch snapshot;
    store_.write_history_to(snapshot.open());
    session_contents contents = contents_at(snapshot.path());
    EXPECT_EQ(spelt_out(contents.samples), spelt_out(last_three));
    EXPECT_EQ(contents.intervals[0].size(), 3U);
    read_session(place_.path(), {}, contents);
    EXPECT_THAT(contents.warnings, testing::ElementsAre(testing::HasSubstr("counted twice")));
}

/// Samples at random addresses, with random callers and long, random names, and a few at one hot place.
interval noisy_interval(u64 number, u64 samples, std::mt19937_64& random)
{
    interval made = test_interval(number, 0);
    sample_set& set = made.samples;
    const u32 holder = set.image_number({image_kind::module, "noise"});
    for (u64 count = 0; count < samples; ++count) {
        const bool is_hot = count % 10 == 0;
        u32 node = 0;
        u64 place = 0;
        for (u64 depth = 0; depth < 3; ++depth) {
            place = is_hot ? depth : random() >> 24;
            set.images[holder].symbols[place] = {
                {link_address(place), 1, strf("{:x}", is_hot ? 0 : random())}};
            node = set.stacks.child(node, set.frames.add({holder, file_offset(place)}));
        }
        set.images[holder].counts.add(0, place, {1, 1000});
        set.stack_counts.add(0, node, {1, 1000});
    }
    return made;
}

TEST_F(sparing_store, keeps_a_write_within_its_budget_and_the_totals_exact)
{
    std::mt19937_64 random(1); // NOLINT: seeded on purpose
    for (u64 number = 0; number < per_write; ++number)
        give(noisy_interval(number, 3000, random));
    EXPECT_LE(place_.open().footprint("segments"), 520U << 10);
    const sample_counts samples = contents_at(place_.path()).samples;
    EXPECT_EQ(samples.total(), given_);
    EXPECT_EQ(spelt_out(samples).at(" < noise:0@2 < noise:0@1 < noise:0@0"), given_ / 10);
}

RC_GTEST_PROP(rare_samples, are_folded_without_changing_totals_or_moving_a_sample, ())
{
    std::mt19937_64 random(*rc::gen::arbitrary<u64>());
    sample_set samples = noisy_interval(0, *rc::gen::inRange<u64>(1, 100), random).samples;
    const std::map<std::string, u64> before = spelt_out(samples);
    const u64 total = samples.total();
    const auto most = *rc::gen::inRange<size_t>(100, 3000);
    fold_rare_samples(samples, most);

    RC_ASSERT(samples.rough_size() <= most);
    RC_ASSERT(samples.total() == total);
    tally in_stacks;
    for (const count_table::entry& entry : samples.stack_counts.entries())
        in_stacks += entry.amount;
    RC_ASSERT(in_stacks == (tally{total, total * 1000}));
    for (const auto& [text, count] : spelt_out(samples)) {
        const bool is_marked = text.find(rare_image_name) != std::string::npos ||
                               text.find(truncated_image_name) != std::string::npos;
        if (!is_marked)
            RC_ASSERT(before.at(text) == count);
    }
}

} // namespace
} // namespace op
