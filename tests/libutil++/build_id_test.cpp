#include "libutil++/elf/build_id.h"

#include <string>

#include <gtest/gtest.h>

namespace op {
namespace {

TEST(build_id, matches_what_perf_padded_or_cut)
{
    const std::string md5(16, 'm'), sha1(20, 's'), sha256(32, 'l');
    EXPECT_TRUE(is_same_build_id(md5, md5));
    EXPECT_TRUE(is_same_build_id(sha1, sha1));
    EXPECT_TRUE(is_same_build_id(sha256, sha256));
    EXPECT_TRUE(is_same_build_id(md5 + std::string(4, '\0'), md5));
    EXPECT_TRUE(is_same_build_id(sha256.substr(0, 20), sha256));
    EXPECT_TRUE(is_same_build_id("", ""));
}

TEST(build_id, matches_no_other_prefix)
{
    const std::string md5(16, 'm'), sha256(32, 'l');
    EXPECT_FALSE(is_same_build_id(md5, md5 + std::string(4, '\0')));
    EXPECT_FALSE(is_same_build_id(md5 + "tail", md5));
    EXPECT_FALSE(is_same_build_id(sha256, sha256.substr(0, 31) + "x"));
    EXPECT_FALSE(is_same_build_id(std::string(20, '\0'), ""));
    EXPECT_FALSE(is_same_build_id("", md5));
}

} // namespace
} // namespace op
