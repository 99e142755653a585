#include "libpp/profile/made_up_names.h"
#include "tests/libpp/laid_costs.h"

#include <gtest/gtest.h>

namespace op {
namespace {

TEST(made_up_names, lead_to_their_function)
{
    for (const char* symbol : {"work.constprop.0",
                               "work.isra.1",
                               "work.cold",
                               "work.cold.12",
                               "work.part.0.constprop.3.cold",
                               "work.lto_priv.2",
                               "work.llvm.1234567890123456789.warm",
                               "work.__uniq.18970219413011882315",
                               "work.localalias",
                               "work.specialized.1",
                               "work.7",
                               "work._omp_fn.2",
                               "work.omp_outlined.3",
                               "work.avx2.0",
                               "work.arch_haswell",
                               "work.default",
                               "work.resolver",
                               "work@@GLIBC_2.34",
                               "work@V1",
                               "__work_veneer",
                               "__work_from_thumb",
                               "__AArch64ADRPThunk_work",
                               "__pfx_work",
                               "_ZGVdN8v_work"})
        EXPECT_EQ(origin_of_symbol(symbol, false), "work") << symbol;
    EXPECT_EQ(origin_of_symbol("_ZThn8_N1C1gEv", false), "_ZN1C1gEv");
    EXPECT_EQ(origin_of_symbol("_ZTv0_n24_N1C1gEv", false), "_ZN1C1gEv");
    EXPECT_EQ(origin_of_symbol("_Z2coP12_Z2cov.Frame.actor.cold", false), "_Z2coP12_Z2cov.Frame.actor");
    EXPECT_EQ(origin_of_symbol("runtime.memmove.abi0", true), "runtime.memmove");
    EXPECT_EQ(origin_of_symbol("from_c.part.0", true), "from_c");
}

TEST(made_up_names, leave_other_functions_alone)
{
    for (const char* symbol : {"work", "work@plt", "work2", ".work", "__veneer", "__cfi", "_ZGVZ4workvE1x",
                               "_ZN3foo12a..part..Foo4work17h0123456789abcdefE", ".omp_outlined..1"})
        EXPECT_EQ(origin_of_symbol(symbol, false), symbol);
    for (const char* symbol :
         {"main.cold", "main.part", "main.part.func1", "main.init.0", "main.run.func1.2"})
        EXPECT_EQ(origin_of_symbol(symbol, true), symbol);
}

TEST(made_up_names, of_siblings_make_a_family)
{
    EXPECT_EQ(family_of("int call<f()::{lambda(int)#12}>()", false), "int call<f()::{lambda(int)#*}>()");
    EXPECT_EQ(family_of("f()::$_3::operator()() const", false), "f()::$_*::operator()() const");
    EXPECT_EQ(family_of("app::main::{closure#1}", false), "app::main::{closure#*}");
    EXPECT_EQ(family_of("main.run.func2.1", true), "main.run.func*.*");
    EXPECT_EQ(family_of(".omp_outlined..4", false), ".omp_outlined.*");
    EXPECT_EQ(family_of("tag[abi:cxx11]()", false), "tag()");
    EXPECT_EQ(family_of("__memmove_avx_unaligned_erms", false), "__memmove_*");
    EXPECT_EQ(family_of("scale_avx2", false), "scale_avx2");
    EXPECT_EQ(family_of("main.function1", true), "main.function1");
}

TEST(made_up_names, pair_in_shares_and_in_costs)
{
    const laid_costs laid({{{"work.constprop.0", 300},
                            {"work.cold", 100},
                            {"_Z1fi.isra.0", 200},
                            {"kept.part.0", 100},
                            {"_ZN3app3gen17h0123456789abcdefE", 250},
                            {"_ZN3app3gen17h1123456789abcdefE", 50}}},
                          {{{"work", 400},
                            {"_Z1fi.constprop.1", 200},
                            {"kept.part.0", 100},
                            {"_ZN3app3gen17h2123456789abcdefE", 50},
                            {"_ZN3app3gen17h3123456789abcdefE.llvm.77", 250}}});
    EXPECT_EQ(laid.names(), (strings{"work", "app::gen", "f(int)", "kept"}));
    for (const difference_row& row : laid.compared.rows)
        EXPECT_EQ(row.costs[0].difference(), 0);

    strings names;
    for (const difference_row& row :
         compare_profiles(laid.sides.before.sum, laid.sides.after.sum, {.symbols = true}).rows) {
        names.push_back(row.symbol_name());
        EXPECT_EQ(row.old_counts[0].count, row.new_counts[0].count);
    }
    EXPECT_EQ(names, (strings{"work", "app::gen", "f(int)", "kept.part.0"}));
}

} // namespace
} // namespace op
