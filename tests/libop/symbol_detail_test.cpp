#include "libop/model/symbol_detail.h"
#include "tests/fixtures.h"

#include <gtest/gtest.h>

namespace op {
namespace {

saved_symbol detailed_symbol(const char* name, bool has_lines)
{
    saved_symbol saved{{link_address(16), 4, name}};
    if (has_lines)
        saved.lines.emplace_back(0, source_line{"a.src", 7});
    return saved;
}

interval interval_with(i64 number, const saved_symbol& saved)
{
    interval made = test_interval(number, 1);
    made.samples.images.at(0).symbols[16] = saved;
    return made;
}

TEST(symbol_detail, lines_from_any_interval_serve_all)
{
    const scratch place;
    session_writer writer(place.open(), test_info());
    sample_set summed;
    i64 number = 0;
    for (const bool has_lines : {false, true, false}) {
        const interval one = interval_with(number++, detailed_symbol("f", has_lines));
        writer.commit({&one, 1});
        summed.add(one.samples);
    }
    session_contents contents;
    read_session(place.path(), {}, contents);
    EXPECT_EQ(contents.samples.images.at(0).symbols.at(16), detailed_symbol("f", true));
    EXPECT_EQ(summed.images.at(0).symbols.at(16), detailed_symbol("f", true));
}

TEST(symbol_detail, never_changes_a_name)
{
    std::map<u64, saved_symbol> symbols;
    keep_fullest(symbols, 16, detailed_symbol("f", false));
    keep_fullest(symbols, 16, detailed_symbol("g", true));
    EXPECT_EQ(symbols.at(16), detailed_symbol("f", false));
}

} // namespace
} // namespace op
