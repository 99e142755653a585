#include "libop/config/daemonrc.h"
#include "libop/legacy/oprofile_session.h"
#include "libop/session/count_codec.h"
#include "libop/session/manifest_file.h"
#include "tests/fixtures.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace op {
namespace {

session_contents contents_of(const scratch& place, time_range range = {})
{
    session_contents contents;
    read_session(place.path(), {range}, contents);
    return contents;
}

void commit_one(session_writer& writer, const interval& one)
{
    writer.commit({&one, 1});
}

TEST(session_format, slices_are_apart_only_for_a_timeline)
{
    interval written = test_interval(0, 0);
    const i64 start = written.span.start;
    written.slice_borders = {start + 10, start + 20};
    count_table& counts = written.samples.images.emplace_back().counts;
    const u32 only_context = written.samples.contexts.add({});
    for (const u32 slice : {0, 1, 2, 7})
        counts.add(only_context, 0x100, {u64{1} << slice, 1}, slice);
    const scratch place;
    session_writer writer(place.open(), test_info());
    commit_one(writer, written);

    const auto samples_by_slot = [&](const std::vector<time_span>& timeline) {
        session_contents contents;
        read_session(place.path(), {.timeline = timeline}, contents);
        std::map<u32, u64> found;
        for (const image_samples& one : contents.samples.images)
            for (const auto& entry : one.counts.entries())
                found[contents.samples.contexts[entry.context].slot] += entry.amount.count;
        return found;
    };
    EXPECT_EQ(samples_by_slot(list_slices(place.path(), {})),
              (std::map<u32, u64>{{0, 1}, {1, 2}, {2, 4 + 128}}));
    EXPECT_EQ(samples_by_slot({}), (std::map<u32, u64>{{0, 1 + 2 + 4 + 128}}));
    EXPECT_EQ(list_intervals(place.path(), {}).size(), 1U);
}

RC_GTEST_PROP(session_format, labels_counts_and_values_come_back_as_they_went_in,
              (const std::vector<std::tuple<std::string, u64, u32, u32, bool>>& samples))
{
    const recording_info info = test_info();
    interval written = test_interval(0, 0);
    count_table& counts = written.samples.images.emplace_back().counts;
    std::map<std::pair<std::string, u64>, tally> wanted, found;
    for (const auto& [thread, offset, count, value, has_own_value] : samples) {
        const label_set labels = label_set().set(label_key::thread, thread);
        const tally amount = has_own_value ? tally{count, value} : info.events[0].tally_of(count);
        counts.add(written.samples.contexts.add({0, labels}), offset, amount);
        wanted[{std::string(labels[label_key::thread]), offset}] += amount;
    }
    const scratch place;
    session_writer writer(place.open(), info);
    commit_one(writer, written);
    const loaded_samples read = contents_of(place).samples;
    for (const image_samples& one : read.images)
        for (const auto& entry : one.counts.entries())
            found[{std::string(read.contexts[entry.context].labels[label_key::thread]), entry.place}] =
                entry.amount;
    RC_ASSERT((found == wanted));
}

TEST(session, any_flipped_byte_or_cut_is_named_and_the_rest_is_shown)
{
    const scratch place;
    for (u64 number = 0; number < 2; ++number) {
        session_writer writer(place.open(), test_info());
        commit_one(writer, test_interval(number, 2));
    }
    ASSERT_EQ(contents_of(place).samples.total(), 8U);
    for (const std::string& name : files_below(place.path())) {
        const std::string good = read_file(place.path() + "/" + name).value_or("");
        for (size_t at = 0; at < good.size() && !name.starts_with("segments/2"); at += 3) {
            std::string bad = at % 4 == 0 ? good.substr(0, at) : good;
            if (at < bad.size())
                bad[at] = static_cast<char>(bad[at] ^ 1 << at % 8);
            place.write(name, bad);
            const session_contents seen = contents_of(place);
            ASSERT_THAT(seen.warnings, testing::Contains(testing::HasSubstr(name))) << at;
            ASSERT_GE(seen.samples.total(), name.find("images") == std::string::npos ? 8U : 6U) << name << at;
            ASSERT_LE(seen.samples.total(), 8U);
        }
        place.write(name, good);
    }
}

TEST(session, what_a_crash_left_uncommitted_is_no_damage)
{
    const scratch place;
    session_writer writer(place.open(), test_info());
    commit_one(writer, test_interval(0, 5));
    const std::string before = read_manifest_bytes(place.open());
    commit_one(writer, test_interval(1, 5));
    place.write("manifest", before);
    EXPECT_EQ(contents_of(place).samples.total(), 10U);
    EXPECT_THAT(contents_of(place).warnings, testing::IsEmpty());
    place.write("manifest",
                encode_block(block_type::manifest, 0, byte_writer().put(session_format_version + 1).data));
    EXPECT_THAT([&] { contents_of(place); }, testing::ThrowsMessage<error>(testing::HasSubstr("newer")));
}

TEST(session, merges_before_it_drops_and_accounts_for_every_sample)
{
    const scratch place;
    constexpr u64 limit = 256 << 10;
    session_writer writer(place.open(), test_info(), limit);
    for (u64 number = 0; number < 60; ++number) {
        interval one = test_interval(number, 1000);
        if (number >= 40) // a day apart, so that they cannot be merged
            one.span = {static_cast<i64>(number) * 90'000 * second,
                        static_cast<i64>(number) * 90'000 * second + second};
        commit_one(writer, one);
        writer.keep_within_size();
        ASSERT_LE(place.open().footprint("."), limit);
        ASSERT_TRUE(number >= 40 || writer.contents().dropped_samples == 0);
        ASSERT_EQ(contents_of(place).samples.total() + writer.contents().dropped_samples,
                  2000 * (number + 1));
    }
    EXPECT_THAT(contents_of(place).warnings, testing::ElementsAre(testing::HasSubstr("--max-size")));
}

TEST(session, keeps_its_order_when_the_clock_jumps)
{
    const scratch place;
    session_writer writer(place.open(), test_info());
    std::vector<time_span> spans;
    for (const u64 number : {0U, 170'000'000U, 5U}) {
        commit_one(writer, test_interval(number, 1));
        spans.push_back(test_interval(number, 1).span);
    }
    EXPECT_EQ(list_intervals(place.path(), {}), spans);
    EXPECT_EQ(contents_of(place, {spans[2].start + 1, spans[2].end - 1}).covered, spans[2]);
}

TEST(daemonrc, is_read_however_it_was_edited)
{
    const settings s = parse_daemonrc("\xef\xbb\xbf# mine\r\n\r\n export session_dir = \"/my dir\" # "
                                      "here\r\nCHOSEN_EVENTS_0=TIMER:0\rChosen_Events_1=old:1\n"
                                      "NR_CHOSEN=1\nSEPARATE_KERNEL=1\nVMLINUX=None\nXENIMAGE=none",
                                      "rc");
    EXPECT_EQ(s.session_dir, "/my dir");
    EXPECT_EQ(s.events, strings{"TIMER:0"});
    EXPECT_TRUE(s.separate_lib && !s.has_vmlinux() && s.other_keys.contains("XENIMAGE"));
    EXPECT_EQ(format_daemonrc(parse_daemonrc(format_daemonrc(s), "rc")), format_daemonrc(s));
    EXPECT_THAT([] { parse_daemonrc("\nCALLGRAPH=deep", "rc"); },
                testing::ThrowsMessage<error>(testing::HasSubstr("line 2: CALLGRAPH")));
}

} // namespace
} // namespace op
