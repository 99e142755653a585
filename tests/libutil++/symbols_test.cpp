#include "libutil++/bfd/demangle.h"
#include "libutil++/bfd/near_names.h"
#include "libutil++/bfd/op_bfd.h"
#include "tests/fixtures.h"

#include <gmock/gmock.h>

namespace op {
namespace {

TEST(plt, stubs_of_an_arm_program_have_the_names_that_objdump_gives)
{
    const char* data = std::getenv("OPSUITE_DATA");
    if (!data)
        GTEST_SKIP() << "OPSUITE_DATA does not name the folder of outside recordings";
    const std::string path = strf("{}/armhf-recording/work", data);
    const auto ours = open_elf({{open_regular(path), path}});
    const std::string labels =
        output_of("arm-linux-gnueabihf-objdump -d -j .plt " + path + " | grep '@plt>:$'");
    ASSERT_GE(std::count(labels.begin(), labels.end(), '\n'), 3);
    for (std::string_view rest = labels; !rest.empty();) {
        const link_address start(parse_number(take_word(rest), 16).value_or(0));
        const link_address second_instruction = start + 4;
        const symbol* stub = ours->symbol_at(second_instruction);
        ASSERT_NE(stub, nullptr);
        EXPECT_EQ(strf("<{}>:", stub->name), trim(take_line(rest)));
    }
}

TEST(disassembler, says_when_libbfd_lacks_the_architecture)
{
    constexpr u16 unknown_machine = 0xfe01;
    const saved_symbol saved{.function = {link_address(0), 4, "f"}, .code = "\1\2\3\4"};
    const auto table = open_symbol_table({{0, saved}}, unknown_machine);
    EXPECT_THAT([&] { table->disassemble(*table->symbol_at(link_address(0)), ""); },
                testing::ThrowsMessage<error>(testing::HasSubstr("libbfd")));
}

TEST(demangle, knows_cpp_and_both_rust_manglings)
{
    EXPECT_EQ(demangle("_ZN1a1fEi@@V2", demangling::normal), "a::f(int)@@V2");
    EXPECT_EQ(demangle("._ZN1a1fEi", demangling::normal), ".a::f(int)");
    EXPECT_EQ(demangle("_ZN1a1fEi.cold", demangling::normal), "a::f(int) [clone .cold]");
    EXPECT_EQ(demangle("_ZN4core3fmt5write17h0123456789abcdefE", demangling::normal), "core::fmt::write");
    EXPECT_EQ(demangle("_RNvCs1234_7mycrate4work", demangling::normal), "mycrate::work");
    EXPECT_EQ(demangle("_Z1fSt3mapIiiSt4lessIiESaISt4pairIKiiEEE", demangling::smart), "f(map<int, int>)");
}

TEST(function_patterns, ignore_a_leading_dot_but_not_an_old_version)
{
    EXPECT_TRUE(names_function("work", ".work", {}));
    EXPECT_FALSE(names_function("work", "work@V1", {}));
}

TEST(function_patterns, take_a_star_in_a_whole_signature_for_a_pointer)
{
    EXPECT_TRUE(names_function("f(char*)", "_Z1fPc", {}));
    EXPECT_FALSE(names_function("f(char*)", "_Z1fci", {})); // f(char, int)
    EXPECT_TRUE(names_function("f(*)", "_Z1fci", {}));
    EXPECT_EQ(split_symbol_list("f(char, int),g<1,2>, h"), (strings{"f(char, int)", "g<1,2>", "h"}));
}

TEST(near_names, are_misspelt_or_longer_names_with_the_nearest_first)
{
    const symbol longer{.name = "tcache_malloc_slow"};
    const symbol near{.name = "malloc", .aliases = {"malloc@@V2"}};
    const symbol unrelated{.name = "free"};
    const std::vector<const symbol*> functions{&longer, &near, &unrelated};
    EXPECT_EQ(near_names(functions, "mallo"), (strings{"malloc", "tcache_malloc_slow"}));
    EXPECT_EQ(near_names(functions, "malloc@V1"), (strings{"malloc", "malloc@@V2", "tcache_malloc_slow"}));
    EXPECT_EQ(near_names(functions, "printf"), strings());
}

} // namespace
} // namespace op
