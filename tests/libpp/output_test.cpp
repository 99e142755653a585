#include "libpp/output/call_graph.h"
#include "libpp/output/formats.h"
#include "tests/fixtures.h"
#include "tests/libpp/labelled_samples.h"

#include <gmock/gmock.h>

namespace op {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

std::string written_as(const char* format, const profile& sampled, const layout& how,
                       const comparison* compared = nullptr)
{
    const scratch place;
    const std::string path = place.path() + "/report";
    output out(path);
    output_format_named(format).write({sampled, how, report_origin(), compared}, out);
    out.flush();
    return read_file(path).value_or("");
}

/// 10 samples of 1000 ns.
labelled_samples parser_and_solver()
{
    labelled_samples samples;
    samples.add("main;parse", 1, {"thread=io", "process=app"});
    samples.add("main;parse", 2, {"thread=worker", "process=app"});
    samples.add("main;solve;solve", 7, {"thread=worker", "process=app"});
    return samples;
}

TEST(output_formats, are_found_by_name_and_all_are_named_when_one_is_not)
{
    for (const output_format& format : output_formats()) {
        EXPECT_EQ(&output_format_named(" " + format.name), &format);
        EXPECT_THAT(output_format_names(), HasSubstr(format.name));
    }
    EXPECT_EQ(output_format_named("CSV").name, "csv");
    EXPECT_THROW(output_format_named("yaml"), error);
}

TEST(csv_table, of_images)
{
    EXPECT_EQ(written_as("csv", parser_and_solver().build(), {}),
              "event,samples,percent,count,app,image,value,unit\n"
              "cpu-clock,10,100.0000,1000,mod,mod,10000,ns\n");
}

TEST(csv_table, of_symbols_with_running_totals)
{
    EXPECT_EQ(written_as("csv", parser_and_solver().build(), {.symbols = true, .accumulated = true}),
              "event,samples,percent,count,app,image,symbol,cumulative_samples,cumulative_percent,value,unit,"
              "cumulative_value\n"
              "cpu-clock,7,70.0000,1000,mod,mod,solve,7,70.0000,7000,ns,7000\n"
              "cpu-clock,3,30.0000,1000,mod,mod,parse,10,100.0000,3000,ns,10000\n");
}

TEST(csv_table, of_addresses)
{
    const profile sampled = parser_and_solver().build({}, {.addresses = true});
    EXPECT_EQ(written_as("csv", sampled, {.symbols = true, .details = true, .threshold = 50}),
              "event,samples,percent,count,app,image,symbol,address,value,unit\n"
              "cpu-clock,7,70.0000,1000,mod,mod,solve,00000020,7000,ns\n");
}

TEST(csv_table, of_inclusive_totals_counts_recursion_once)
{
    EXPECT_EQ(
        written_as("csv", parser_and_solver().build(), {.symbols = true, .inclusive = true, .threshold = 50}),
        "event,samples,percent,count,app,image,symbol,inclusive_samples,inclusive_percent,value,unit,"
        "inclusive_value\n"
        "cpu-clock,0,0.0000,1000,mod,mod,main,10,100.0000,0,ns,10000\n"
        "cpu-clock,7,70.0000,1000,mod,mod,solve,7,70.0000,7000,ns,7000\n");
}

TEST(csv_table, without_rows_keeps_its_headings)
{
    EXPECT_EQ(written_as("csv", parser_and_solver().build(),
                         {.symbols = true, .show_address = true, .threshold = 99}),
              "event,samples,percent,count,app,image,symbol,vma,value,unit\n");
}

TEST(csv_table, renames_a_label_that_has_a_columns_name_and_disarms_formulas)
{
    labelled_samples samples;
    samples.add("main", 1, {"value==1+\"1\"", "board=a,b\n"});
    EXPECT_EQ(written_as("csv", samples.build({}, {.group_keys = {"value", "board"}}), {}),
              "event,samples,percent,count,label:value,board,value,unit\n"
              "cpu-clock,1,100.0000,1000,\"'=1+\"\"1\"\"\",\"a,b\\x0a\",1000,ns\n");
}

TEST(text_table, of_groups_alone_and_with_their_symbols)
{
    const profile sampled = parser_and_solver().build({}, {.group_keys = {"thread", "user"}});
    EXPECT_THAT(written_as("text", sampled, {}), EndsWith("samples  %        thread  user\n"
                                                          "9        90.0000  worker  [no user]\n"
                                                          "1        10.0000  io      [no user]\n"));
    EXPECT_EQ(written_as("text", sampled, {.symbols = true, .header = false}),
              "9        90.0000  thread=worker, [no user]\n"
              "  7        70.0000  solve\n"
              "  2        20.0000  parse\n"
              "1        10.0000  thread=io, [no user]\n"
              "  1        10.0000  parse\n");
}

TEST(summed_periods, sort_by_value_and_are_written_as_values)
{
    labelled_samples samples;
    samples.add("many", 30, {"process=app"});
    samples.record(clock_at(9000));
    samples.add("heavy", 10, {"process=app"});
    const profile sampled = samples.build();

    const std::string text = written_as("text", sampled, {.symbols = true, .threshold = 20});
    EXPECT_THAT(text, EndsWith("10       75.0000  heavy\n30       25.0000  many\n"));
    for (const char* in_header : {"count 1000\n", "count 9000\n", "several periods\n"})
        EXPECT_THAT(text, HasSubstr(in_header));
    EXPECT_EQ(written_as("folded", sampled, {}), "app;many 30000\napp;heavy 90000\n");
    EXPECT_EQ(written_as("folded", samples.build({"count:9000"}), {}), "app;heavy 10\n");
    EXPECT_THAT(written_as("xml", sampled, {}), HasSubstr("<count  value=\"90000\">\n10</count>"));
}

TEST(call_graphs, count_each_call_and_keep_groups_apart)
{
    labelled_samples samples = parser_and_solver();
    const profile sampled = samples.build({}, {.group_keys = {"thread"}});
    const call_graph graph = build_call_graph(sampled);
    const auto name_of_row = [&](const symbol_row& row) { return sampled.functions[row.function].name; };
    std::map<std::string, u64> calls;
    for (const symbol_row& caller : graph.rows) {
        for (const auto& [callee, counts] : graph.entry_of(caller).callees) {
            const std::string group = sampled.groups[caller.group].values[0];
            calls[strf("{}: {}>{}", group, name_of_row(caller), name_of_row(graph.rows[callee]))] =
                counts[0].count;
        }
    }
    const std::map<std::string, u64> expected{{"io: main>parse", 1},
                                              {"worker: main>parse", 2},
                                              {"worker: main>solve", 7},
                                              {"worker: solve>solve", 7}};
    EXPECT_EQ(calls, expected);
}

TEST(differences, pair_symbols_by_name_across_periods)
{
    labelled_samples old_samples;
    old_samples.add("gone", 100);
    old_samples.add("kept", 900);
    labelled_samples new_samples;
    new_samples.record(clock_at(4000));
    new_samples.add("kept", 225);
    new_samples.add("added", 25);
    const profile before = old_samples.build();
    const profile after = new_samples.build();
    const layout how{.symbols = true};
    const comparison compared = compare_profiles(before, after, how);
    EXPECT_EQ(written_as("csv", after, how, &compared),
              "event,samples,percent,count,app,image,symbol,baseline_samples,baseline_percent,significant,"
              "value,unit,"
              "baseline_value\n"
              "cpu-clock,225,90.0000,4000,mod,mod,kept,900,90.0000,0,900000,ns,900000\n"
              "cpu-clock,25,10.0000,4000,mod,mod,added,0,0.0000,1,100000,ns,0\n"
              "cpu-clock,0,0.0000,4000,mod,mod,gone,100,10.0000,1,0,ns,100000\n");
}

TEST(differences, pair_groups_by_their_values)
{
    labelled_samples new_samples;
    new_samples.add("main;parse", 5, {"thread=io"});
    new_samples.add("main;parse", 15, {"thread=gc"});
    const profile before = parser_and_solver().build({}, {.group_keys = {"thread"}});
    const profile after = new_samples.build({}, {.group_keys = {"thread"}});
    const comparison compared = compare_profiles(before, after, {});
    EXPECT_EQ(written_as("text", after, {.header = false}, &compared),
              "15       75.0000  +++       gc\n"
              "5        25.0000  +150.000  io\n"
              "0              0  ---       worker\n");
}

/// Both functions have half of the value on either side, until `extra_heavy` samples are added to the new
/// one.
bool is_any_change_significant(u64 fine_samples, u64 heavy_period, u64 extra_heavy)
{
    labelled_samples old_samples;
    old_samples.add("fine", 5000);
    old_samples.add("heavy", 5000);
    labelled_samples new_samples;
    new_samples.add("fine", fine_samples);
    new_samples.record(clock_at(heavy_period));
    new_samples.add("heavy", fine_samples * 1000 / heavy_period + extra_heavy);
    const profile before = old_samples.build();
    const profile after = new_samples.build();
    return std::ranges::any_of(compare_profiles(before, after, {.symbols = true}).rows,
                               &difference_row::significant);
}

TEST(differences, significance_goes_by_value_and_by_the_noise_of_heavy_samples)
{
    EXPECT_FALSE(
        is_any_change_significant(10'000, 10'000, 0)); // 9% of the samples, but still half of the value
    EXPECT_TRUE(is_any_change_significant(10'000, 10'000, 500));   // 60%, from 1500 samples
    EXPECT_FALSE(is_any_change_significant(10'000, 1'000'000, 5)); // 60%, from 15 samples
}

} // namespace
} // namespace op
