#include "daemon/interpreter/python.h"
#include "daemon/interpreter/script_records.h"

#include <gmock/gmock.h>

namespace op {
namespace {

struct stored_line_table {
    u32 version;
    std::string_view hex;
    std::vector<script_line_row> rows;
};

/// Of one function with a loop and a gap of 300 lines. The rows are what each version itself gives, by
/// co_lines() or dis.findlinestarts().
const stored_line_table stored_line_tables[] = {
    {9,
     "000108010401047f007f002f0280008000d3087f007f0030",
     {{0, 2}, {8, 3}, {12, 4}, {16, 305}, {18, 4}, {26, 306}}},
    {10,
     "080104010401007f007f022f0081008106d10280007f007f0430",
     {{0, 2}, {4, 3}, {6, 4}, {8, 305}, {9, 4}, {12, 0}, {13, 306}, {15, 0}}},
    {11,
     "8000d80d0ef0006f040515f0006f0405158801d80b0cf0006e040915d80c0d9021f05a09001314f05b096d041215f1006d040d1"
     "58841f8f05c09000c0d8048",
     {{0, 1}, {2, 2}, {10, 3}, {14, 4}, {18, 305}, {20, 4}, {28, 0}, {30, 306}, {34, 0}}},
    {13,
     "8000db0d0e8801df0b0c8831d80c0df05a09001314f05b096d041215f1006d040d158a41f105000e0ff06009000c0d8048",
     {{0, 1}, {2, 2}, {12, 3}, {30, 4}, {32, 305}, {34, 4}, {46, 2}, {50, 306}, {54, 0}}},
};

std::string bytes_of_table(std::string_view hex)
{
    std::string bytes;
    for (; !hex.empty(); hex.remove_prefix(2))
        bytes.push_back(static_cast<char>(*parse_number(hex.substr(0, 2), 16)));
    return bytes;
}

TEST(python_lines, are_those_that_python_gives)
{
    for (const stored_line_table& table : stored_line_tables)
        EXPECT_EQ(decode_python_lines(table.version, 1, bytes_of_table(table.hex), false), table.rows)
            << table.version;
}

TEST(python_lines, a_table_that_is_cut_gives_the_right_line_or_none)
{
    for (const stored_line_table& table : stored_line_tables) {
        const std::string bytes = bytes_of_table(table.hex);
        const described_function whole{.lines = table.rows};
        for (size_t size = 0; size < bytes.size(); ++size) {
            const described_function cut{
                .lines = decode_python_lines(table.version, 1, bytes.substr(0, size), true)};
            for (i32 position = 0; position < 100; ++position)
                ASSERT_THAT(cut.line_at(position), testing::AnyOf(0U, whole.line_at(position)))
                    << table.version << " " << size << " " << position;
        }
    }
}

constexpr std::string_view python_source = R"(class Shop(Base,
def_like):
    """Text:
class NotOne:
    """
# a comment ( ' at the margin
    @cached(1,
2)
    @other
    async def checkout (self):
        total = 1 + \
2
        def inner(): return '\'#('

    class Cart: pass
def free():
	pass
)";

TEST(python_definitions, have_the_names_that_qualname_gives)
{
    const std::vector<script_definition> expected = {{1, "Shop", "Shop"},
                                                     {7, "checkout", "Shop.checkout"},
                                                     {13, "inner", "Shop.checkout.<locals>.inner"},
                                                     {15, "Cart", "Shop.Cart"},
                                                     {16, "free", "free"}};
    EXPECT_EQ(find_python_definitions(python_source), expected);

    std::string from_windows = "\xef\xbb\xbf";
    for (std::string_view rest = python_source; !rest.empty();)
        from_windows.append(take_line(rest)).append("\r\n");
    EXPECT_EQ(find_python_definitions(from_windows), expected);
}

} // namespace
} // namespace op
