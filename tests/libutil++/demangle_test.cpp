#include "libutil++/bfd/demangle.h"
#include "libutil++/bfd/op_bfd.h"
#include "libutil++/bfd/short_name.h"
#include "tests/fixtures.h"

#include <gtest/gtest.h>

namespace op {
namespace {

std::string demangled_in(mangling scheme, const std::string& name)
{
    return demangle(name, demangling::normal, true, scheme);
}

TEST(demangle, knows_d)
{
    EXPECT_EQ(demangle("_D6shapes7hotLoopFlZl", demangling::normal), "shapes.hotLoop(long)");
    EXPECT_EQ(demangle("_D6shapes7hotLoopFlZl.cold", demangling::normal), "shapes.hotLoop(long).cold");
    EXPECT_EQ(demangle("_D6shapes7hotLoopFlZl@plt", demangling::normal), "shapes.hotLoop(long)@plt");
    EXPECT_EQ(demangle("_Dmain", demangling::normal), "D main");
    EXPECT_TRUE(names_function("shapes.hotLoop", "_D6shapes7hotLoopFlZl", {}));
}

TEST(demangle, knows_the_methods_of_the_jvm)
{
    EXPECT_EQ(demangle("Lshop/Cart$Item;add([[BILjava/lang/String;)Z", demangling::normal),
              "shop.Cart$Item.add(byte[][], int, java.lang.String)");
    EXPECT_EQ(demangle("LCart;<init>()V", demangling::normal), "Cart.<init>()");
    EXPECT_EQ(demangle("Lshop/Cart;::add", demangling::normal), "shop.Cart.add");
    EXPECT_TRUE(names_function("shop.Cart.add", "Lshop/Cart;add(I)V", {}));
}

TEST(demangle, knows_the_schemes_that_need_evidence)
{
    EXPECT_EQ(demangled_in(mangling::ada, "shop__cart__add__2.1"), "shop.cart.add");
    EXPECT_EQ(demangled_in(mangling::ada, "shop__cart__add.part.0"), "shop.cart.add.part.0");
    EXPECT_EQ(demangled_in(mangling::ada, "shop__Oadd"), "shop.\"+\"");
    EXPECT_EQ(demangled_in(mangling::ada, "_ada_main"), "main");
    EXPECT_EQ(demangled_in(mangling::ada, "shop__cartIP"), "shop__cartIP");
    EXPECT_EQ(demangled_in(mangling::ocaml, "camlShop__Cart__$2b$2b_81"), "Shop.Cart.++_81");
    EXPECT_EQ(demangled_in(mangling::ocaml, "camlShop.total_81"), "Shop.total_81");
    EXPECT_EQ(demangled_in(mangling::gcj, "_ZN4java4lang6String6charAtEJwi"), "java.lang.String.charAt(int)");
}

TEST(demangle, leaves_other_names_alone)
{
    for (const char* name :
         {"_DYNAMIC", "_Debug", "_D3D", "shop__add", "camlShop__total_81", "Load", "L;f()V",
          "LazyCompile:*f a;b(c)", "LCart;add", "LCart;add(Q)V", "LCart;add(I", "LCart;add()"})
        EXPECT_EQ(demangle(name, demangling::normal), name);
}

TEST(demangle, shortens_names)
{
    const std::pair<const char*, const char*> cases[] = {
        {"_ZNSt6vectorIiSaIiEE17_M_realloc_insertIJRKiEEEvN9__gnu_cxx17__normal_iteratorIPiS1_EEDpOT_",
         "std::vector::_M_realloc_insert"},
        {"_ZNKSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE4findEcm", "std::basic_string::find"},
        {"_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc@plt", "std::operator<<@plt"},
        {"_ZNKSt4lessIiEclERKiS2_", "std::less::operator()"},
        {"_ZN4CartltERKS_", "Cart::operator<"},
        {"_ZN4CartptEv", "Cart::operator->"},
        {"_ZN4CartcvSt6vectorIiSaIiEEEv", "Cart::operator std::vector"},
        {"_ZN12_GLOBAL__N_14nameB5cxx11Ei", "name"},
        {"_ZZNK4Cart5totalEiENKUliE_clEi", "Cart::total::{lambda#1}::operator()"},
        {"_Z4workIiEvT_.isra.0.cold", "work.isra.0.cold"},
        {"_ZThn8_N4CartIiE3addEi", "non-virtual thunk to Cart::add"},
        {"__sort<int*, main()::<lambda(int, int)> >", "__sort"},
        {"operator()<int*, int*>", "operator()"},
        {"_ZN4core3ptr46drop_in_place$LT$alloc..vec..Vec$LT$u8$GT$$GT$17h0123456789abcdefE",
         "core::ptr::drop_in_place"},
        {"_ZN70_$LT$alloc..vec..Vec$LT$T$C$A$GT$$u20$as$u20$core..ops..drop..Drop$GT$"
         "4drop17h0123456789abcdefE",
         "alloc::vec::Vec::drop"},
        {"_RINvNtC3std3mem8align_ofjE", "std::mem::align_of"},
        {"_D6shapes7hotLoopFlZl.cold", "shapes.hotLoop.cold"},
        {"LCart;<init>(I)V", "Cart.<init>"}};
    for (const auto& [name, expected] : cases)
        EXPECT_EQ(demangle(name, demangling::short_names), expected);
    for (const char* name : {"main", "<module>", "Shop.<locals>.<lambda>", "main.(*T).Run",
                             "JS:*f app.js:1:9", "a<b", "<unknown>"})
        EXPECT_EQ(demangle(name, demangling::short_names), name);
}

TEST(short_name, pairs_brackets_as_the_languages_do)
{
    EXPECT_EQ(short_name("f<(1>2), &A::operator>, int>::g"), "f::g");
    EXPECT_EQ(short_name("call<fn(u8) -> u8>"), "call");
    EXPECT_EQ(short_name("core::iter::range::<impl core::iter::Iterator for core::ops::Range<A>>::next"),
              "core::ops::Range::next");
    EXPECT_EQ(short_name("core::slice::<impl [T]>::iter::{{closure}}"), "[T]::iter::{{closure}}");
    EXPECT_EQ(short_name("shapes.map!(int, a > b).map"), "shapes.map.map");
    EXPECT_EQ(short_name("cooperator<int>::f"), "cooperator::f");
    EXPECT_EQ(short_name("f<int"), "f<int");
}

TEST(mangling, shows_in_the_other_symbols_of_a_file)
{
    const scratch place;
    const auto library_with = [&](const std::string& name, const char* text) {
        place.write(name + ".c", text);
        const std::string path = strf("{}/{}", place.path(), name);
        output_of(strf("gcc -shared -fPIC {0}.c -o {0}", path));
        return open_elf({{open_regular(path), path}});
    };
    const auto plain = library_with("plain", "int shopS, camlShop__data; void _Jv_RegisterClasses(void) {}");
    for (const char* name : {"shop__add", "system__call", "camlShop__total_81", "_ZN4java4lang1fEv"})
        EXPECT_EQ(plain->mangling_of(name), mangling::evident) << name;

    const auto mixed =
        library_with("mixed", "int __gnat_version, shopS, helloB, camlShop__frametable, _Jv_Throw;");
    for (const char* name : {"shop__cart__add", "system__call", "_ada_hello", "_ada_hello.cold"})
        EXPECT_EQ(mixed->mangling_of(name), mangling::ada) << name;
    EXPECT_EQ(mixed->mangling_of("camlShop__total_81"), mangling::ocaml);
    EXPECT_EQ(mixed->mangling_of("_ZN4Cart3addEJvi"), mangling::gcj);
    for (const char* name : {"uv__io_poll", "shop", "caml_alloc", "camlIsFun", "_ZN4Cart3addEi"})
        EXPECT_EQ(mixed->mangling_of(name), mangling::evident) << name;
}

} // namespace
} // namespace op
