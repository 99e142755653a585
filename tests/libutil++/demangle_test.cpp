#include "libutil++/bfd/demangle.h"
#include "libutil++/bfd/op_bfd.h"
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
