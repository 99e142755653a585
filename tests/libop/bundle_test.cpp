// Packed segments, and sessions on their way through a bundle.
#include "libop/bundle/bundle_reader.h"
#include "libop/bundle/pack_session.h"
#include "tests/stored_samples.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace op {
namespace {

void record_into(const scratch& place, const std::vector<interval>& intervals,
                 write_style style = write_style::usual)
{
    session_writer writer(place.open(), test_info(), default_max_size, style);
    for (const interval& one : intervals)
        writer.commit({&one, 1});
}

std::vector<interval> test_intervals(u64 count, u64 places)
{
    std::vector<interval> intervals;
    for (u64 number = 0; number < count; ++number)
        intervals.push_back(test_interval(number, places));
    return intervals;
}

/// A session that has been packed and unpacked.
class through_bundle {
public:
    explicit through_bundle(const scratch& session, time_range range = {})
    {
        bundle_writer bundle(place_.path() + "/case.opz");
        pack_session(bundle, session.path(), "current", range);
        bundle.finish();
        unpack_bundle(place_.path() + "/case.opz", place_.open().make("tree"));
    }
    std::string path() const { return place_.path() + "/tree" + place_of_session("current"); }

private:
    scratch place_;
};

TEST(packed_segment, is_one_file_with_the_same_samples)
{
    const scratch usual, packed;
    record_into(usual, test_intervals(4, 50));
    record_into(packed, test_intervals(4, 50), write_style::sparing);
    EXPECT_THAT(list_folder(packed.path() + "/segments/1"), testing::ElementsAre("intervals"));
    const time_range later{.since = test_interval(2, 0).span.start};
    for (const time_range& range : {time_range(), later}) {
        EXPECT_EQ(spelt_out(contents_at(packed.path(), range).samples),
                  spelt_out(contents_at(usual.path(), range).samples));
        EXPECT_THAT(contents_at(packed.path(), range).warnings, testing::IsEmpty());
    }
}

TEST(packed_segment, loses_only_the_interval_that_is_damaged)
{
    const scratch place;
    record_into(place, test_intervals(3, 500), write_style::sparing);
    std::string bytes = read_file(place.path() + "/segments/1/intervals").value_or("");
    bytes[bytes.size() / 2] ^= 1;
    place.write("segments/1/intervals", bytes);
    const session_contents contents = contents_at(place.path());
    EXPECT_EQ(contents.samples.total(), 2000U);
    EXPECT_THAT(contents.warnings, testing::Contains(testing::HasSubstr("1000 of 3000 samples are missing")));
}

RC_GTEST_PROP(bundle, holds_what_a_report_of_its_range_reads, ())
{
    static const scratch session;
    constexpr u64 count = 70; // more than two batches of the reader
    if (!session.open().status("manifest")) {
        std::vector<interval> all = test_intervals(count, 6);
        session_writer(session.open(), test_info()).commit({all.data(), 3});
        session_writer(session.open(), test_info()).commit({all.data() + 3, count - 3});
    }
    const u64 first = *rc::gen::inRange<u64>(0, count), last = *rc::gen::inRange<u64>(first, count);
    const time_range range{test_interval(first, 0).span.start + 1, test_interval(last, 0).span.end - 1};
    const session_contents wanted = contents_at(session.path(), range);
    const session_contents found = contents_at(through_bundle(session, range).path());
    RC_ASSERT(spelt_out(found.samples) == spelt_out(wanted.samples));
    RC_ASSERT(found.ids == wanted.ids);
    RC_ASSERT(found.intervals == wanted.intervals);
    RC_ASSERT(found.warnings.empty());
}

TEST(bundle, keeps_slices)
{
    interval written = test_interval(0, 0);
    written.slice_borders = {written.span.start + 10};
    count_table& counts = written.samples.images.emplace_back().counts;
    counts.add(0, 0x100, {3, 3}, 0);
    counts.add(0, 0x100, {5, 5}, 1);
    const scratch session;
    record_into(session, {written});
    const through_bundle copy(session);
    session_contents contents;
    read_session(copy.path(), {.timeline = list_slices(copy.path(), {})}, contents);
    EXPECT_THAT(contents.samples.totals_by_context(contents.samples.contexts.size()),
                testing::ElementsAre(3, 5));
}

TEST(bundle, has_the_names_that_its_range_needs_and_no_others)
{
    std::vector<interval> all = test_intervals(3, 0);
    const image kernel{image_kind::kernel, "kernel"}, jit{image_kind::anonymous, "anon"};
    const auto sample = [](interval& in, const image& holder, u64 place, std::string_view name, u64 count) {
        image_samples& held = in.samples.images[in.samples.image_number(holder)];
        if (count != 0)
            held.counts.add(0, place, {count, count});
        if (!name.empty())
            held.symbols[place] = {{link_address(place), 8, std::string(name)}};
    };
    sample(all[0], kernel, 0x10, "only_earlier", 1);
    sample(all[0], kernel, 0x20, "also_earlier", 1);
    sample(all[1], kernel, 0x20, "also_earlier", 2);
    sample(all[1], jit, 0x30, "", 3);
    sample(all[2], jit, 0x30, "named_late", 0);
    const scratch session;
    record_into(session, {all[0], all[1]});
    record_into(session, {all[2]});

    const through_bundle copy(session, {all[1].span.start, all[1].span.end});
    const sample_counts samples = contents_at(copy.path()).samples;
    EXPECT_THAT(spelt_out(samples), testing::ElementsAre(testing::Pair("anon:named_late@48", 3),
                                                         testing::Pair("kernel:also_earlier@32", 2)));
    for (const image_samples& one : samples.images)
        EXPECT_EQ(one.symbols.size(), 1U);
}

} // namespace
} // namespace op
