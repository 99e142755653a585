#include "libpp/annotate/assembly_style.h"
#include "libpp/annotate/listing_text.h"
#include "tests/libpp/laid_session.h"

#include <gmock/gmock.h>

namespace op {
namespace {

/// Ten samples in two x86-64 functions, with code and lines as a jitdump gives them:
///
///     hot.js:1  1000  push %rbp        1 sample          cold.js:1  2000  int3  1 sample
///     hot.js:2  1001  imul %rax,%rax   5 + 1 inside it
///     hot.js:9  1005  leave            2, past the file's end
class listings : public testing::Test {
protected:
    listings()
    {
        top_.write("hot.js", "function hot(n) {\n  return n * n;\n}\n");
        top_.write("cold.js", "function cold() {}\n");
        const saved_symbol hot{{link_address(0x1000), 6, "hot"},
                               "\x55\x48\x0f\xaf\xc0\xc9",
                               {{0, {hot_path_, 1}}, {1, {hot_path_, 2}}, {5, {hot_path_, 9}}}};
        const saved_symbol cold{{link_address(0x2000), 1, "cold"}, "\xcc", {{0, {cold_path_, 1}}}};
        const recording_info pc{.architecture = "x86_64"};
        const image jit{.kind = image_kind::anonymous, .name = "anon"};
        session_.add(pc, jit, 0x2000, cold, 1);
        session_.add(pc, jit, 0x1000, hot, 1);
        session_.add(pc, jit, 0x1001, hot, 5);
        session_.add(pc, jit, 0x1003, hot, 1);
        session_.add(pc, jit, 0x1005, hot, 2);
    }

    /// Without the warning that hot.js is too short.
    std::string listing(const listing_options& options)
    {
        std::string text;
        testing::internal::CaptureStderr();
        error_ = error_thrown_by([&] { text = listing_of(session_.resolve(), options); });
        testing::internal::GetCapturedStderr();
        return text;
    }

    scratch top_;
    const std::string hot_path_ = absolute_path(top_.path()) + "/hot.js";
    const std::string cold_path_ = absolute_path(top_.path()) + "/cold.js";
    laid_session session_;
    std::string error_; ///< of the last listing
};

constexpr const char* annotated_hot_js = "     1 10.0000 :function hot(n) { /* hot total:      9 90.0000 */\n"
                                         "     6 60.0000 :  return n * n;\n"
                                         "               :}\n"
                                         "     2 20.0000 :/* line 9, past the end of this file */\n";

TEST_F(listings, every_sample_stands_on_one_source_line_and_the_hottest_file_is_first)
{
    const std::string text = listing({.source = true});
    const size_t hot = text.find(annotated_hot_js);
    const size_t cold = text.find("     1 10.0000 :function cold() {} /* cold total:      1 10.0000 */\n");
    ASSERT_NE(cold, std::string::npos) << text;
    EXPECT_LT(hot, cold) << text;
}

TEST_F(listings, a_file_of_its_own_keeps_the_sources_line_numbers)
{
    const std::string output_dir = top_.path() + "/out";
    EXPECT_EQ(listing({.source = true, .output_dir = output_dir}), "");
    EXPECT_THAT(read_file(output_dir + hot_path_).value_or(""), testing::StartsWith(annotated_hot_js));
}

TEST_F(listings, filters_and_the_threshold_leave_out_files_and_functions)
{
    const auto is_only_hot =
        testing::AllOf(testing::HasSubstr("hot total"), testing::Not(testing::HasSubstr("cold")));
    EXPECT_THAT(listing({.source = true, .threshold = 11}), is_only_hot);
    EXPECT_THAT(listing({.assembly = true, .threshold = 11}), is_only_hot);
    EXPECT_THAT(listing({.source = true, .include_files = {"h*.js"}}), is_only_hot);
    EXPECT_THAT(listing({.source = true, .exclude_files = {"cold.js"}}), is_only_hot);
    EXPECT_EQ(listing({.source = true, .threshold = 91}), "");
    EXPECT_THAT(error_, testing::StartsWith("no source file is left"));
}

TEST_F(listings, instructions_follow_their_source_lines_and_take_the_samples_inside_them)
{
    EXPECT_THAT(listing({.source = true, .assembly = true}),
                testing::HasSubstr(strf("0000000000001000 <hot>: /* hot total:      9 90.0000 */\n"
                                        "               :{0}:1\n"
                                        "               :function hot(n) {{\n"
                                        "     1 10.0000 :    1000:\tpush   %rbp\n"
                                        "               :  return n * n;\n"
                                        "     6 60.0000 :    1001:\timul   %rax,%rax\n"
                                        "               :{0}:9\n"
                                        "     2 20.0000 :    1005:\tleave\n",
                                        hot_path_)));
}

TEST_F(listings, objdumps_flags_choose_the_syntax_and_the_bytes)
{
    EXPECT_THAT(listing({.assembly = true, .objdump_parameters = {"-d -M", "intel --show-raw-insn"}}),
                testing::ContainsRegex("1001:\t480fafc0 +\timul +rax,rax\n"));
    EXPECT_EQ(parse_objdump_parameters({"-Ma --disassembler-options=b --disassembler-options c"})
                  .disassembler_options,
              "a,b,c");
    EXPECT_THROW(parse_objdump_parameters({"--visualize-jumps"}), error);
}

TEST(listing_text, no_name_can_end_a_comment)
{
    EXPECT_EQ(in_comment("a*/b**//c\n"), "a* /b** //c\\x0a");
}

} // namespace
} // namespace op
