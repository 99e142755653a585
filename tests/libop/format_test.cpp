#include "libop/model/context_limiter.h"
#include "libop/session/manifest_file.h"
#include "libop/session/merge.h"
#include "tests/fixtures.h"

#include <gmock/gmock.h>

namespace op {
namespace {

session_contents read_whole(const scratch& place)
{
    session_contents contents;
    read_session(place.path(), {}, contents);
    return contents;
}

/// Merges the first segment's intervals, as a session that is near its size limit does.
void merge_first_segment(const scratch& place)
{
    strings damage;
    manifest contents = load_manifest(place.open(), read_manifest_bytes(place.open()), damage);
    const std::optional<segment_entry> merged =
        merge_segments(place.open(), {contents.segments.data(), 1}, contents.next_id++);
    ASSERT_TRUE(merged);
    contents.segments[0] = merged.value_or(segment_entry());
    store_manifest(place.open(), contents);
}

/// Sample counts by executable, image and offset, and by stack.
strings all_counts(const scratch& place)
{
    const loaded_samples samples = read_whole(place).samples;
    std::map<std::string, tally> sums;
    const auto name_of = [&](frame at) {
        return strf(" {}+{}", samples.images[at.image].image.name, at.where.bits());
    };
    for (u32 image = 0; image < samples.images.size(); ++image)
        for (const auto& entry : samples.images[image].counts.entries())
            sums[std::string(samples.contexts[entry.context].app()) +
                 name_of({image, location::from_bits(entry.place)})] += entry.amount;
    for (const auto& entry : samples.stack_counts.entries()) {
        std::string stack;
        for (auto node = static_cast<u32>(entry.place); node != 0; node = samples.stacks[node].parent)
            stack += name_of(samples.frames[samples.stacks[node].label]);
        sums[stack] += entry.amount;
    }
    strings lines;
    for (const auto& [where, sum] : sums)
        lines.push_back(strf("{}: {} {}", where, sum.count, sum.value));
    return lines;
}

void copy_format_1_session(const scratch& place)
{
    std::filesystem::copy(FIXTURES_FOLDER "/format-1/stacks/samples/current", place.path(),
                          std::filesystem::copy_options::recursive);
}

TEST(format_1, segments_keep_every_sample_and_their_identity_through_a_merge)
{
    const scratch place;
    copy_format_1_session(place);
    const strings counts = all_counts(place);
    const session_contents before = read_whole(place);
    ASSERT_EQ(before.samples.total(), 963U);
    ASSERT_GT(before.intervals[0].size(), 1U);
    merge_first_segment(place);
    const session_contents after = read_whole(place);
    EXPECT_EQ(after.intervals[0].size(), 1U);
    EXPECT_EQ(all_counts(place), counts);
    EXPECT_EQ(after.ids, before.ids);
    EXPECT_THAT(after.warnings, testing::IsEmpty());
}

TEST(format_1, the_manifest_stands_in_for_a_damaged_segment_header)
{
    const scratch place;
    copy_format_1_session(place);
    const strings counts = all_counts(place);
    std::string intervals = read_file(place.path() + "/segments/1/intervals").value_or("");
    intervals.at(40) ^= 1;
    place.write("segments/1/intervals", intervals);
    EXPECT_EQ(all_counts(place), counts);
    EXPECT_THAT(read_whole(place).warnings, testing::ElementsAre(testing::HasSubstr("fail their checksum")));
}

TEST(tagged_records, a_reader_skips_fields_that_it_does_not_know)
{
    const interval_record known{{1, 2}, 3, {}, {{"stacks", 4}}, {{5, 6, 7}}};
    // Fields 100 to 103: a varint, a string, 64 bits and 32 bits.
    const std::string later = "\xa0\x06\x2a\xaa\x06\x02hi\xb1\x06"
                              "12345678"
                              "\xbd\x06"
                              "1234";
    EXPECT_EQ(encode(decode_interval(2, later + encode(known) + later)), encode(known));
    EXPECT_THROW(decode_interval(2, encode(known) + "\xaa\x06\x7f"), error); // cut short
    EXPECT_THROW(decode_interval(2, "\x0a\x01x"), error);                    // text for the start time
}

TEST(interval_ids, survive_a_merge_and_show_up_a_copy)
{
    const scratch place, copy;
    for (u64 start = 0; start < 2; ++start) {
        session_writer writer(place.open(), test_info());
        const interval some[] = {test_interval(3 * start, 1), test_interval(3 * start + 1, 1),
                                 test_interval(3 * start + 2, 1)};
        writer.commit(some);
    }
    const interval_ids before = read_whole(place).ids;
    ASSERT_EQ(before.size(), 2U);
    EXPECT_NE(before[0].run, before[1].run);
    EXPECT_EQ(before[0].last - before[0].first, 2U);

    std::filesystem::copy(place.path(), copy.path(), std::filesystem::copy_options::recursive);
    merge_first_segment(place);
    session_contents both = read_whole(place);
    EXPECT_EQ(both.intervals[0].size(), 4U);
    EXPECT_EQ(both.ids, before);
    EXPECT_THAT(both.warnings, testing::IsEmpty());
    read_session(copy.path(), {}, both);
    EXPECT_THAT(both.warnings, testing::ElementsAre(testing::HasSubstr("counted twice")));
}

TEST(merged_intervals, keep_the_most_sampled_labels_within_the_bound)
{
    constexpr u32 names_in_each = 1000;
    const scratch place;
    {
        session_writer writer(place.open(), test_info());
        for (u32 number = 0; number < 3; ++number) {
            interval one = test_interval(number, 0);
            count_table& counts = one.samples.images.emplace_back().counts;
            for (u32 name = 0; name < names_in_each; ++name) {
                const label_set labels = label_set().set(label_key::thread, strf("{}-{}", number, name));
                const bool is_hot = name + 1 == names_in_each;
                counts.add(one.samples.contexts.add({0, labels}), 0,
                           test_info().events[0].tally_of(is_hot ? 50 : 1));
            }
            writer.commit({&one, 1});
        }
    }
    merge_first_segment(place);
    const loaded_samples samples = read_whole(place).samples;
    std::set<std::string_view> names;
    for (const loaded_context& one : samples.contexts)
        names.insert(one.labels[label_key::thread]);
    EXPECT_EQ(samples.total(), 3 * (names_in_each + 49));
    EXPECT_EQ(names.size(), context_limiter::most_sets_for_one_program + 1);
    EXPECT_THAT(names, testing::IsSupersetOf({"0-999", "1-999", "2-999", "[other]"}));
}

} // namespace
} // namespace op
