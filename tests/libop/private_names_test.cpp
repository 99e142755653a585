#include "libop/legacy/oprofile_session.h"
#include "libop/session/merge.h"
#include "tests/fixtures.h"

#include <gmock/gmock.h>

namespace op {
namespace {

/// Writes two intervals whose only image is private, and returns their segment.
segment_entry write_private_segment(const scratch& place)
{
    std::vector<interval> intervals = {test_interval(0, 1, 1), test_interval(1, 1, 1)};
    for (interval& one : intervals)
        one.samples.images[0].image.is_private = true;
    session_writer writer(place.open(), test_info());
    writer.commit(intervals);
    return writer.contents().segments[0];
}

/// The permissions for others, of each file below the folder that holds symbols.
std::vector<mode_t> others_rights_to_symbols(const std::string& segment)
{
    std::vector<mode_t> rights;
    for (const std::string& name : files_below(segment)) {
        const unique_fd file = open_regular(strf("{}/{}", segment, name));
        const std::string bytes = read_at(file.get(), 0, 1 << 20);
        for (const block& next : split_blocks(bytes).blocks)
            if (next.type == block_type::symbols)
                rights.push_back(status_of(file.get()).st_mode & (S_IRWXG | S_IRWXO));
    }
    return rights;
}

TEST(private_names, stay_private_in_a_merge)
{
    const scratch place;
    const segment_entry written = write_private_segment(place);
    ASSERT_TRUE(merge_segments(place.open(), {&written, 1}, 2));
    EXPECT_THAT(others_rights_to_symbols(place.path() + "/segments/1"), testing::ElementsAre(0));
    EXPECT_THAT(others_rights_to_symbols(place.path() + "/segments/2"), testing::ElementsAre(0));
}

TEST(private_names, are_not_merged_away_by_one_who_lacks_them)
{
    const scratch place;
    const segment_entry written = write_private_segment(place);
    for (const std::string& name : files_below(place.path()))
        if (name.ends_with(private_file_suffix))
            std::filesystem::remove(strf("{}/{}", place.path(), name));
    EXPECT_FALSE(merge_segments(place.open(), {&written, 1}, 2));
}

} // namespace
} // namespace op
