#include "libutil++/os/cache.h"
#include "tests/scratch_cache.h"

#include <gtest/gtest.h>

namespace op {
namespace {

namespace fs = std::filesystem;

class cache : public testing::Test {
protected:
    std::vector<fs::path> entries() const { return {fs::directory_iterator(own), {}}; }

    const scratch_cache top;
    const std::string own = strf("{}/user-{}", top.path(), geteuid());
};

TEST_F(cache, gives_back_what_was_last_stored_for_a_key)
{
    EXPECT_EQ(load_cached("a"), std::nullopt);
    store_cached("a", "the first");
    store_cached("a", "later");
    store_cached("b", "");
    EXPECT_EQ(load_cached("a"), "later");
    EXPECT_EQ(load_cached("b"), "");
    EXPECT_EQ(load_cached("c"), std::nullopt);
}

TEST_F(cache, passes_over_an_entry_with_any_byte_changed_or_cut_off)
{
    store_cached("a", "result");
    const std::string name = fs::relative(entries().at(0), top.path());
    const std::string intact = read_all(open_regular(entries().at(0)).get(), name, 100);
    for (size_t at = 0; at < intact.size(); ++at) {
        std::string changed = intact;
        changed[at] ^= 1;
        for (const std::string& damaged : {changed, intact.substr(0, at)}) {
            top.write(name, damaged);
            EXPECT_EQ(load_cached("a"), std::nullopt) << at;
        }
    }
    top.write(name, intact);
    EXPECT_EQ(load_cached("a"), "result");
}

TEST_F(cache, passes_over_an_entry_under_the_name_of_another)
{
    store_cached("a", "one");
    store_cached("b", "two");
    const std::vector<fs::path> both = entries();
    fs::rename(both.at(0), both.at(1));
    EXPECT_EQ(load_cached("a"), std::nullopt);
    EXPECT_EQ(load_cached("b"), std::nullopt);
}

TEST_F(cache, uses_no_folder_that_others_can_enter)
{
    store_cached("a", "secret");
    EXPECT_EQ(fs::status(own).permissions(), fs::perms::owner_all);
    fs::permissions(own, fs::perms::others_exec, fs::perm_options::add);
    EXPECT_EQ(load_cached("a"), std::nullopt);
    store_cached("b", "secret");
    EXPECT_EQ(entries().size(), 1U);
}

TEST_F(cache, follows_no_link_to_a_folder)
{
    const scratch elsewhere;
    fs::create_directory_symlink(elsewhere.path(), own);
    store_cached("a", "result");
    EXPECT_TRUE(fs::is_empty(elsewhere.path()));
}

TEST_F(cache, stays_within_its_limit_of_entries)
{
    for (int number = 0; number < 2300; ++number)
        store_cached(std::to_string(number), "result");
    EXPECT_LE(entries().size(), 2000U);
    EXPECT_EQ(load_cached("2299"), "result");
}

TEST_F(cache, gives_no_version_to_a_file_that_has_just_changed)
{
    std::optional<std::string> version;
    for (i64 took = second; took > 20 * millisecond;) { // until the machine lets the test run without a stall
        const i64 start = monotonic_now();
        top.write("new", "bytes");
        version = version_of_file(open_regular(top.path() + "/new").get());
        took = monotonic_now() - start;
    }
    EXPECT_EQ(version, std::nullopt);
}

TEST_F(cache, gives_a_new_version_to_a_file_that_is_patched_and_dated_back)
{
    const std::string path = top.path() + "/file";
    top.write("file", "first");
    const std::string before = settled_version_of(path);
    const fs::file_time_type modified = fs::last_write_time(path);
    top.overwrite("file", "other");
    fs::last_write_time(path, modified);
    EXPECT_NE(settled_version_of(path), before);
}

} // namespace
} // namespace op
