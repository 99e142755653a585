#include "libop/session/tagged.h"

#include <gtest/gtest.h>

namespace op::tagged {
namespace {

using namespace std::string_view_literals;

struct trial_record {
    u64 number = 0;
    std::string text;
};

void fields(auto& field, maybe_const<trial_record> auto& record)
{
    field(1, record.number);
    field(2, record.text);
}

/// 150 in field 1, and "testing" in field 2.
constexpr std::string_view trial_bytes = "\x08\x96\x01\x12\x07testing";

TEST(tagged, writes_protobufs_wire_format)
{
    EXPECT_EQ(encode(trial_record{150, "testing"}), trial_bytes);
    EXPECT_EQ(decode<trial_record>(encode(trial_record{UINT64_MAX})).number, UINT64_MAX);
}

TEST(tagged, skips_unknown_fields_of_every_type)
{
    for (const std::string_view unknown :
         {"\x18\xff\x01"sv, "\x19ghijklmn"sv, "\x1a\x02xy"sv, "\x1dwxyz"sv}) {
        const auto record = decode<trial_record>(std::string(unknown).append(trial_bytes));
        EXPECT_EQ(record.number, 150U);
        EXPECT_EQ(record.text, "testing");
    }
}

TEST(tagged, refuses_malformed_fields)
{
    const std::string_view cut_short = "\x12\x07test", without_tag = "\x00\x01"sv, a_group = "\x1b",
                           mistyped = "\x10\x01";
    for (const std::string_view bytes : {cut_short, without_tag, a_group, mistyped})
        EXPECT_THROW(decode<trial_record>(bytes), error);
}

} // namespace
} // namespace op::tagged
