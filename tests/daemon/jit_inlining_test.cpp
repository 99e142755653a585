#include "daemon/jit/jit_inlining.h"
#include "libop/session/records.h"
#include "libutil++/bfd/op_bfd.h"
#include "tests/daemon/jit_fixture.h"

#include <gtest/gtest.h>

namespace op {
namespace {

constexpr u64 inlining_host = 0x10000;

/// The host's bytes 2 and 3 are `middle`, called at line 10, and byte 4 is `leaf`, which that calls at 20.
saved_inlining nested_calls()
{
    return {{{0, "middle", {"host.src", 10}}, {1, "leaf", {"middle.src", 20}}}, {{2, 1}, {4, 2}, {5, 0}}};
}

std::string laid_inlining(const saved_inlining& inlining)
{
    byte_writer out;
    out.put(static_cast<u32>(inlining.calls.size()));
    for (const saved_inlining::call& call : inlining.calls)
        out.put(call.caller).put(call.site.line).raw(call.function).put<u8>(0).raw(call.site.file).put<u8>(0);
    out.put(static_cast<u32>(inlining.ranges.size()));
    for (const saved_inlining::range& range : inlining.ranges)
        out.put(range.distance).put(range.call);
    return out.data;
}

/// What the collector keeps of a function of eight bytes and lines that has this table.
saved_symbol saved_with_table(const std::string& table, const jit_limits& limits = {})
{
    const std::string rows =
        laid_lines_record(inlining_host, 8, "any.src").substr(jitdump_record::least_size);
    const std::string footer = byte_writer().put(static_cast<u32>(table.size())).raw("OPINLIN1").data;
    const scratch place;
    laid_jit process(place, std::make_shared<jit_budget>(limits));
    process.append(true, laid_dump_header() + laid_dump_record(2, 1, rows + table + footer) +
                             laid_code_record(1, inlining_host, 8, "host"));
    const saved_symbol* found = process.symbol_at(process.sample({inlining_host}, 2)[0]);
    return found ? *found : saved_symbol();
}

std::string levels_at(const saved_symbol& saved, u64 distance, bool with_inlines = true)
{
    const std::unique_ptr<op_bfd> table = open_symbol_table({{saved.function.start.value, saved}}, 0);
    strings levels;
    for (const source_frame& level : table->source_at(saved.function.start + distance, with_inlines))
        levels.push_back(strf("{}@{}:{}", level.function, level.where.file, level.where.line));
    return join(levels, " ");
}

TEST(jit_inlining, passes_from_the_dump_through_the_session_to_a_report)
{
    const saved_symbol collected = saved_with_table(laid_inlining(nested_calls()));
    const saved_symbol saved = decode_symbols(2, encode(std::vector{&collected})).at(0);
    EXPECT_EQ(saved.inlining, nested_calls());
    EXPECT_EQ(levels_at(saved, 1), "@any.src:2");
    EXPECT_EQ(levels_at(saved, 3), "middle@any.src:4 @host.src:10");
    EXPECT_EQ(levels_at(saved, 4), "leaf@any.src:5 middle@middle.src:20 @host.src:10");
    EXPECT_EQ(levels_at(saved, 4, false), "@any.src:5");
    EXPECT_EQ(levels_at(saved, 5), "@any.src:6");
}

TEST(jit_inlining, a_malformed_table_costs_only_itself)
{
    const std::string good = laid_inlining(nested_calls());
    saved_inlining too_deep;
    for (u32 caller = 0; caller < 257; ++caller)
        too_deep.calls.push_back({caller, "f"});
    const saved_inlining::call plain{0, "f"};
    const saved_inlining own_caller{.calls = {saved_inlining::call{1, "f"}}};
    const saved_inlining nameless{.calls = {saved_inlining::call{0, ""}}};
    const saved_inlining unknown_call{{plain}, {saved_inlining::range{0, 2}}};
    const saved_inlining out_of_order{{plain}, {{3, 1}, {2, 0}}};
    strings tables{good.substr(0, good.size() - 1), std::string(4, '\xff')};
    for (const saved_inlining& bad : {too_deep, own_caller, nameless, unknown_call, out_of_order})
        tables.push_back(laid_inlining(bad));
    for (const std::string& table : tables) {
        const saved_symbol saved = saved_with_table(table);
        EXPECT_EQ(saved.inlining, saved_inlining());
        EXPECT_EQ(saved.lines.size(), 8U);
    }
}

TEST(jit_inlining, draws_on_the_budget_for_lines)
{
    const jit_limits tight{.lines_and_code = {4000, 8000}};
    EXPECT_EQ(saved_with_table(laid_inlining(nested_calls()), tight).inlining, nested_calls());
    const saved_inlining many{.calls = std::vector(100, saved_inlining::call{0, "f"})};
    const saved_symbol saved = saved_with_table(laid_inlining(many), tight);
    EXPECT_EQ(saved.function.name, "host");
    EXPECT_EQ(saved.inlining, saved_inlining());
}

TEST(jit_inlining, a_circle_in_a_damaged_session_ends)
{
    saved_symbol saved{{link_address(0), 8, "host"}};
    saved.lines.emplace_back(0, source_line{"a", 1});
    saved.inlining.calls.push_back({1, "f", {"b", 2}});
    saved.inlining.ranges.push_back({0, 1});
    EXPECT_EQ(levels_at(saved, 0), "f@a:1 @b:2");
}

TEST(jit_lines, of_libopagent_are_never_taken_for_biased)
{
    const std::string rows = byte_writer()
                                 .put(inlining_host)
                                 .put<u64>(1)
                                 .put(inlining_host + perf_line_bias)
                                 .put<u64>(7)
                                 .raw("f")
                                 .put<u8>(0)
                                 .data;
    std::string header = laid_dump_header();
    const auto first_distance = [&] {
        return parse_jitdump_lines(laid_dump_record(2, 1, rows), parse_jitdump_header(header), "f", {256})
            .at(0)
            .distance;
    };
    EXPECT_EQ(first_distance(), 0U);
    header.replace(16, 4, byte_writer().put<u32>(0x4f504147).data);
    EXPECT_EQ(first_distance(), perf_line_bias);
}

TEST(jit_unloading, leaves_later_samples_without_a_name)
{
    const scratch place;
    laid_jit process(place, std::make_shared<jit_budget>());
    process.append(true, laid_dump_header() + laid_code_record(1, inlining_host, 8, "host") +
                             laid_code_record(5, inlining_host, 8, unloaded_code_name));
    EXPECT_EQ(process.names_at({inlining_host}, 3), strings{"host"});
    EXPECT_EQ(process.names_at({inlining_host}, 7), strings{""});
}

} // namespace
} // namespace op
