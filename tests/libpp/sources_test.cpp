#include "libpp/sources/source_doubts.h"
#include "libutil++/debug/md5.h"
#include "tests/libpp/laid_session.h"

#include <gmock/gmock.h>

namespace op {
namespace {

constexpr const char* compiled_text = "#include <x.h>\nint work(void)\n{\n    return 1;\n}\n";
constexpr const char* unrelated_text = "#include <x.h>\nint rest(void)\n{\n    return 0;\n}\n";

/// A profile with samples on line 4 of TOP/build/src/w.c, in the function work(), which starts on line 3.
class finding_sources : public testing::Test {
protected:
    std::string path(const std::string& name) const
    {
        return strf("{}/{}", absolute_path(top_.path()), name);
    }

    /// Returns the file's path.
    std::string put(const std::string& name, std::string_view text = compiled_text) const
    {
        top_.write(name, text);
        return path(name);
    }

    /// The match is valid until the next call.
    const source_match& find(source_search search = {})
    {
        const std::string recorded = path("build/src/w.c");
        const sampled_source source{
            .shown = recorded,
            .record = {.path = recorded, .build_folder = path("build"), .md5 = md5_, .unit = 0}};
        profile_ = {.events = {report_event()}, .classes = {sample_class()}, .totals = {tally{7, 7}}};
        profile_.data.samples.image_number({.name = "/usr/bin/app", .mtime = binary_mtime_});
        profile_.binaries.push_back(
            {.path = "/usr/bin/app", .name = "app", .opened = std::make_shared<opened_image>()});
        const u32 number = profile_.source_files.add(source);
        profile_.functions.push_back(
            {.system_name = "work", .declared = {recorded, 3}, .declared_in = number});
        profile_.sites.push_back({.frames = {{.function = 0, .where = {recorded, 4}, .source = number}}});
        return finder_.emplace(profile_, std::move(search)).find(source);
    }

    static std::pair<std::string, source_doubt> outcome(const source_match& match)
    {
        return {match.file ? match.file->path : "", match.doubt};
    }

    scratch top_;
    std::string md5_;
    i64 binary_mtime_ = 0;
    profile profile_;
    std::optional<source_finder> finder_;
};

TEST_F(finding_sources, places_are_tried_in_the_documented_order)
{
    const source_search search{
        .search_dirs = {path("moved")}, .base_dirs = {path("build/src")}, .roots = {path("archive")}};
    const std::pair<std::string, source_doubt> in_order[] = {
        {put("moved/w.c"), source_doubt::none},
        {put("archive" + path("build/src/w.c")), source_doubt::none},
        {put("build/src/w.c"), source_doubt::none},
        {put("moved" + path("build/src/w.c")), source_doubt::none},
        {put("moved/build/src/w.c"), source_doubt::part_of_path},
        {put("moved/src/w.c"), source_doubt::part_of_path}};
    for (const auto& expected : in_order) {
        EXPECT_EQ(outcome(find(search)), expected);
        std::filesystem::remove(expected.first);
    }
    EXPECT_EQ(find(search).file, nullptr);
}

TEST_F(finding_sources, the_md5_outweighs_the_path_and_forgives_line_ends)
{
    md5_ = md5_of(compiled_text);
    put("build/src/w.c", std::string(compiled_text) + "// edited\n");
    EXPECT_EQ(outcome(find()), std::pair(path("build/src/w.c"), source_doubt::changed));
    const std::string copy =
        put("copy/w.c", "#include <x.h>\r\nint work(void)\r\n{\r\n    return 1;\r\n}\r\n");
    EXPECT_EQ(outcome(find({.search_dirs = {path("copy")}})), std::pair(copy, source_doubt::none));
}

TEST_F(finding_sources, an_unrelated_file_with_another_md5_is_refused_and_named)
{
    md5_ = md5_of(compiled_text);
    const std::string unrelated = put("other/w.c", unrelated_text);
    EXPECT_EQ(find({.search_dirs = {path("other")}}).file, nullptr);
    EXPECT_THAT(
        describe_missing_sources(*finder_, {tally{7, 7}}),
        testing::StartsWith(strf("7 samples are in 1 source file that was not found, such as {} of app "
                                 "({} has another checksum);",
                                 path("build/src/w.c"), unrelated)));
}

TEST_F(finding_sources, without_an_md5_the_sampled_functions_outweigh_a_longer_tail)
{
    const std::string unrelated = put("tree/src/w.c", unrelated_text);
    const source_search search{.search_dirs = {path("tree")}};
    EXPECT_EQ(outcome(find(search)), std::pair(unrelated, source_doubt::lacks_functions));
    const std::string right = put("tree/w.c");
    EXPECT_EQ(outcome(find(search)), std::pair(right, source_doubt::part_of_path));
}

TEST_F(finding_sources, two_different_files_that_are_equally_likely_are_rivals)
{
    put("one/w.c");
    put("two/w.c", std::string(compiled_text) + "// more\n");
    EXPECT_EQ(find({.search_dirs = {path("one"), path("two")}}).doubt, source_doubt::has_rival);
}

TEST_F(finding_sources, without_an_md5_a_short_file_or_a_newer_original_has_changed)
{
    put("build/src/w.c", "\nint work(void)\n{\n");
    EXPECT_EQ(find().doubt, source_doubt::changed);

    put("build/src/w.c");
    binary_mtime_ = wall_now() - 60 * second;
    EXPECT_EQ(find().doubt, source_doubt::changed);
    // A copy's mtime says nothing.
    const std::string copy = put("copy/src/w.c");
    EXPECT_EQ(outcome(find({.search_dirs = {path("copy")}, .base_dirs = {path("build")}})),
              std::pair(copy, source_doubt::none));
}

TEST(source_text, a_function_is_sought_by_its_bare_name)
{
    const source_file file{.lines = {"template <typename T>", "void stack<T>::push(T item)", "{"}};
    for (const char* name : {"_ZN5stackIN2ns4itemEE4pushES1_", "push.isra.0", "main.push", "push@V1"})
        EXPECT_TRUE(names_function_at(file, name, 3)) << name;
    EXPECT_FALSE(names_function_at(file, "_ZN5stackIiE3popEv", 3));
    EXPECT_FALSE(names_function_at(file, "push", 1));
    EXPECT_FALSE(names_function_at(file, "push", 4));
}

TEST(source_text, md5_equals_md5sum_around_the_ends_of_blocks)
{
    const scratch place;
    for (const size_t size : {0, 1, 55, 56, 63, 64, 65, 119, 120, 100'000}) {
        std::string bytes;
        for (size_t i = 0; i < size; ++i)
            bytes += static_cast<char>(hash_pair(i, size));
        place.write("bytes", bytes);
        EXPECT_EQ(to_hex(md5_of(bytes)) + "  bytes\n", run_in(place, "md5sum bytes")) << size;
    }
}

} // namespace
} // namespace op
