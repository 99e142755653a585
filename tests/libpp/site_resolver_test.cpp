#include "tests/libpp/laid_session.h"

#include <gtest/gtest.h>

namespace op {
namespace {

using counts_by_name = std::map<std::string, u64>;

/// Sample counts by "BINARY FUNCTION", with "?" for code that has no name.
counts_by_name counts_by_function_name(const profile& sampled)
{
    counts_by_name counts;
    for (const symbol_row& row : sampled.rows) {
        const function& holder = sampled.functions[row.function];
        const std::string name =
            strf("{} {}", sampled.binaries[holder.binary].name, holder.found ? holder.name : "?");
        counts[name] += sum_of(row.counts).count;
    }
    return counts;
}

saved_symbol saved_function(u64 start, u64 size, const char* name, strings aliases = {})
{
    return {{link_address(start), size, name, std::move(aliases)}};
}

image section_of_module(const char* section, const char* build_id = "")
{
    return {.kind = image_kind::module, .name = "m", .section = section, .content = {build_id}};
}

TEST(saved_symbols, name_exactly_the_bytes_that_they_cover)
{
    laid_session session;
    for (u64 offset = 0; offset < 100; ++offset) {
        const bool is_in_first_half = offset < 50;
        session.add({}, section_of_module(".text"), offset,
                    is_in_first_half ? saved_function(10, 20, "first") : saved_function(60, 7, "second"));
    }
    const counts_by_name expected{{"m first", 20}, {"m second", 7}, {"m ?", 73}};
    const profile with_sites = session.resolve();
    EXPECT_EQ(counts_by_function_name(with_sites), expected);
    EXPECT_EQ(with_sites.sites.size(), 100U);
    EXPECT_EQ(counts_by_function_name(session.resolve({}, {.symbols = true})), expected);
}

TEST(saved_symbols, give_an_interpreters_frames_their_function_file_and_line)
{
    laid_session session;
    const image script{image_kind::interpreted, "[python]"};
    for (const script_line place : {script_line{0, 12}, {0, 14}, {1, 31}}) {
        saved_symbol function =
            saved_function(script_line{place.function}.symbol_address().value, script_line::symbol_size,
                           place.function == 0 ? "serve" : "spin");
        function.lines = {{0, {"job.py", place.function == 0 ? 10U : 30U}}};
        session.add({}, script, location(place).bits(), function);
    }
    const profile sampled = session.resolve();
    strings found;
    for (const site& place : sampled.sites) {
        const site_frame& level = place.frames[0];
        const function& holder = sampled.functions[level.function];
        found.push_back(
            strf("{}:{} {}:{}", holder.name, holder.declared.line, level.where.file, level.where.line));
    }
    EXPECT_EQ(found, (strings{"serve:10 job.py:12", "serve:10 job.py:14", "spin:30 job.py:31"}));
}

TEST(saved_symbols, a_modules_sections_are_one_binary_but_its_builds_are_two)
{
    laid_session session;
    session.add({}, section_of_module(".text", "build-1!"), 0, saved_function(0, 8, "work"), 3);
    session.add({}, section_of_module(".init.text", "build-1!"), 0, saved_function(0, 8, "set_up"), 2);
    session.add({}, section_of_module(".text", "build-2!"), 0, saved_function(0, 8, "renamed"));
    const profile sampled = session.resolve();
    EXPECT_EQ(counts_by_function_name(sampled),
              (counts_by_name{{"m work", 3}, {"m set_up", 2}, {"m renamed", 1}}));
    ASSERT_EQ(sampled.binaries.size(), 2U);
    EXPECT_EQ(sum_of(sampled.binaries[0].samples).count, 5U);
}

TEST(saved_symbols, a_reused_jit_address_has_the_name_of_each_samples_generation)
{
    const auto in_generation = [](u16 generation) {
        return jit_address{runtime_address(0x1000), generation}.symbol_address().value;
    };
    const image jit{.kind = image_kind::anonymous, .name = "anon"};
    laid_session session;
    session.add({}, jit, in_generation(0) + 4, saved_function(in_generation(0), 16, "old"));
    session.add({}, jit, in_generation(1) + 4, saved_function(in_generation(1), 16, "new"));
    session.add({}, jit, in_generation(jit_address::nameless_generation) + 4);
    const profile sampled = session.resolve();
    ASSERT_EQ(sampled.functions.size(), 3U);
    EXPECT_EQ(sampled.functions[0].name, "old");
    EXPECT_EQ(sampled.functions[1].name, "new");
    EXPECT_EQ(sampled.functions[1].start.value, 0x1000U);
    EXPECT_EQ(sampled.functions[2].found, nullptr);
}

TEST(saved_symbols, folded_functions_are_all_shown_but_an_entry_points_alias_is_none)
{
    laid_session session;
    session.add({}, section_of_module(".text"), 0, saved_function(0, 8, "rx_poll", {"tx_poll"}));
    session.add({}, section_of_module(".text"), 8, saved_function(8, 8, "m_init", {"init_module"}));
    session.add({}, section_of_module(".text"), 16, saved_function(16, 8, "e", {"d", "c", "b", "a"}));
    EXPECT_EQ(counts_by_function_name(session.resolve()),
              (counts_by_name{{"m rx_poll|tx_poll", 1}, {"m m_init", 1}, {"m a|b|c|...", 1}}));
}

TEST(saved_symbols, filters_take_a_functions_cold_part_only_on_request)
{
    laid_session session;
    session.add({}, section_of_module(".text"), 0, saved_function(0, 8, "work"));
    session.add({}, section_of_module(".text"), 8, saved_function(8, 8, "work.cold"));
    session.add({}, section_of_module(".text"), 16, saved_function(16, 8, "worker"));
    profile_options options{.include_symbols = {"work"}, .symbols = true};
    EXPECT_EQ(counts_by_function_name(session.resolve({}, options)), (counts_by_name{{"m work", 1}}));
    options.filter_takes_parts = true;
    EXPECT_EQ(counts_by_function_name(session.resolve({}, options)),
              (counts_by_name{{"m work", 1}, {"m work.cold", 1}}));
}

} // namespace
} // namespace op
