#include "libpp/output/difference.h"
#include "libpp/profile/function_variants.h"
#include "tests/libpp/laid_session.h"

#include <gtest/gtest.h>

namespace op {
namespace {

TEST(jit_tiers, of_one_function_get_one_name)
{
    const std::map<std::string, strings> variants = {
        {"JS:f /a b.js:1:9",
         {"JS:~f /a b.js:1:9", "JS:^f /a b.js:1:9", "JS:+f /a b.js:1:9", "JS:*f /a b.js:1:9",
          "JS:*'f /a b.js:1:9", "LazyCompile:*f /a b.js:1:9", "LazyCompile:f /a b.js:1:9",
          "InterpretedFunction:f /a b.js:1:9"}},
        {"JS: a.js:1:1", {"Script:~ a.js:1:1", "Eval:~ a.js:1:1", "JS:* a.js:1:1"}},
        {"JS:add-0", {"JS:add-0-liftoff", "JS:add-0-turbofan"}},
        {"JS:f (a.js:1:9)", {"Baseline: f (a.js:1:9)", "Ion: f (a.js:1:9)"}},
        {"void [app] P::F(int32[])",
         {"void [app] P::F(int32[])[QuickJitted]", "void [app] P::F(int32[])[OptimizedTier1]",
          "void [app] P::F(int32[])[OptimizedTier1OSR]", "void [app] P::F(int32[])[InstrumentedTier]"}},
        {"TRACE::a.lua:7", {"TRACE_1::a.lua:7", "TRACE_23::a.lua:7"}},
        {"LP$$Lambda$1;run()V", {"LP$$Lambda$1.0x0000000800c01000;run()V"}},
        {"void P$$Lambda$1.run()", {"void P$$Lambda$1/0x00007f1234000a08.run()"}},
    };
    for (const auto& [plain, names] : variants)
        for (const std::string& name : names)
            EXPECT_EQ(without_jit_tier(name), plain) << name;
}

TEST(jit_tiers, other_names_stay)
{
    for (const char* name :
         {"", "*f", "Builtin:Add", "RegExp:*a", "Script::run()", "long P.f(long[])", "table[Optimized]",
          "TRACE_", "TRACE_7", "TRACE_x::f", "P$Q.0x12", "py::f:/0x0000000800c01000/a.py"})
        EXPECT_EQ(without_jit_tier(name), name);
    EXPECT_EQ(name_of_variants("JS:*f", image_kind::file, {.merge_tiers = true}), std::nullopt);
}

struct laid_compilation {
    const char* name;
    u64 samples;
    i32 pid = 1;
};

/// Each is at an address of its own.
class laid_run {
public:
    laid_run(const std::vector<laid_compilation>& compilations, const profile_options& options)
    {
        u64 start = 0x1000;
        for (const laid_compilation& one : compilations) {
            const image jit{
                .kind = image_kind::anonymous, .name = "anon", .instance = u64(one.pid), .tgid = one.pid};
            session_.add({}, jit, start, {{link_address(start), 16, one.name}}, one.samples);
            start += 16;
        }
        sampled = session_.resolve({}, options);
    }

    std::multiset<std::string> rows() const
    {
        std::multiset<std::string> found;
        for (const symbol_row& row : sampled.rows)
            found.insert(strf("{} {}", sampled.functions[row.function].name, sum_of(row.counts).count));
        return found;
    }

private:
    laid_session session_;

public:
    profile sampled;
};

TEST(jit_tiers, are_one_row_only_on_request)
{
    const std::vector<laid_compilation> run = {{"JS:^f", 1}, {"JS:*f", 2}, {"JS:*f", 4}, {"JS:*g", 8}};
    const auto rows_with = [&](const char* merge, strings included = {}) {
        profile_options options{.include_symbols = std::move(included), .symbols = true};
        apply_merge(options, merge);
        return laid_run(run, options).rows();
    };
    using rows = std::multiset<std::string>;
    EXPECT_EQ(rows_with("all"), (rows{"JS:^f 1", "JS:*f 2", "JS:*f 4", "JS:*g 8"}));
    EXPECT_EQ(rows_with("tiers"), (rows{"JS:f 7", "JS:g 8"}));
    EXPECT_EQ(rows_with("tiers", {"JS:f"}), rows{"JS:f 7"});
    EXPECT_EQ(rows_with("tiers", {"JS:^f"}), rows{"JS:f 1"});
}

/// "NAME OLD NEW", with "!" after a significant rise.
strings compared_runs(const std::vector<laid_compilation>& before, const std::vector<laid_compilation>& after)
{
    const profile_options options{.is_compared = true, .symbols = true};
    const laid_run old_run(before, options);
    const laid_run new_run(after, options);
    const comparison compared = compare_profiles(old_run.sampled, new_run.sampled, {.symbols = true});
    strings rows;
    for (const difference_row& row : compared.rows)
        rows.push_back(strf("{} {} {}{}", row.owner->functions[row.symbol->function].name,
                            sum_of(row.old_counts).count, sum_of(row.new_counts).count,
                            row.points > 0 ? "!" : ""));
    return rows;
}

TEST(jit_tiers, pair_up_across_processes_and_are_no_regression)
{
    EXPECT_EQ(compared_runs({{"JS:^f", 500, 1}, {"JS:*f", 100, 1}, {"P.g()", 100, 1}, {"P.g()", 300, 1}},
                            {{"P.g()", 400, 2}, {"JS:*f", 350, 2}, {"JS:+f", 250, 3}}),
              (strings{"JS:f 600 600", "P.g() 400 400"}));
}

TEST(jit_tiers, hide_no_real_regression)
{
    EXPECT_EQ(compared_runs({{"JS:^f", 300}, {"JS:*g", 700}}, {{"JS:*f", 700, 2}, {"JS:*g", 300, 2}}),
              (strings{"JS:f 300 700!", "JS:g 700 300"}));
}

TEST(jit_tiers, a_script_function_that_has_moved_pairs_if_nothing_else_fits)
{
    EXPECT_EQ(compared_runs({{"JS:*get x /v1/a.js:3:9", 9}, {"JS:* /v1/a.js:7:1", 8}},
                            {{"JS:*get x /v 2/a.js:5:9", 9}, {"JS:* /v 2/a.js:7:1", 8}}),
              (strings{"JS:get x /v 2/a.js:5:9 9 9", "JS: /v 2/a.js:7:1 8 8"}));
    EXPECT_EQ(compared_runs({{"JS:*f a.js:1:1", 2}, {"JS:*f a.js:2:1", 1}}, {{"JS:*f a.js:3:1", 3}}).size(),
              3U);
    EXPECT_EQ(compared_runs({{"JS:*f a.js:1:1", 2}}, {{"JS:*f b.js:1:1", 2}}).size(), 2U);
    EXPECT_EQ(compared_runs({{"JS:* a.js:1:1", 2}}, {{"JS:* a.js:2:1", 2}}).size(), 2U);
}

} // namespace
} // namespace op
