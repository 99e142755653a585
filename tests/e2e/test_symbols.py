"""Names, versions, stubs and probes."""
import re
from pathlib import Path

import pytest
from support import build, burned, counts, most_of, own_programs, profile, refused, rows, run, sh, shares, start

pytestmark = pytest.mark.usefixtures("live")
LIBC = "/lib/x86_64-linux-gnu/libc.so.6"


def test_a_stripped_function_is_never_its_neighbour():
    build("""__asm__(".text\\n.globl sizeless\\nsizeless: dec %rdi\\njnz sizeless\\nret");
        static KEEP void hidden(void) { BURN(0.2); }
        KEEP void exported(void) { hidden(); BURN(0.2); }""", "libx.so", "-shared", "-fPIC", "-s", "-fno-toplevel-reorder")
    profile(build("void exported(void), sizeless(long);\nint main(void) { exported(); REPEAT_FOR(0.2) sizeless(1000000); }",
                  "app", "-L.", "-lx", "-Wl,-rpath,$ORIGIN"))
    assert [counts()[name] for name in ("exported", "sizeless", str(Path("libx.so").absolute()))] == [burned(0.2)] * 3
    assert re.search(r"unnamed.*libx.so: it is stripped", run("opreport", "-l").stderr)


def test_aliases_ifuncs_and_cold_parts():
    profile(build("""KEEP void __internal_work(void) { BURN(0.1); }
        void work(void) __attribute__((weak, alias("__internal_work")));
        static KEEP void chosen(void) { BURN(0.1); }
        static void* pick(void) { return chosen; }
        void dispatched(void) __attribute__((ifunc("pick")));
        KEEP __attribute__((cold)) void rare(void) { __asm__ volatile(""); }
        KEEP void mostly(int n) { if (__builtin_expect(n, 0)) { rare(); BURN(0.1); } }
        int main(int n, char** v) { work(); dispatched(); mostly(n); }"""))
    assert {name for name, _ in counts().most_common(3)} == {"work", "chosen", "mostly.cold"}
    assert set(counts("-i", "__internal_work")) == {"work"}


@pytest.mark.parametrize("flags", ["-fuse-ld=bfd", "-fuse-ld=lld", "-fuse-ld=mold", "-fuse-ld=gold", "-Wl,-z,ibtplt", "-Wl,-z,now"])
def test_plt_stubs(flags):
    build("void nothing(void) {}\nvoid unused(void) {}", "libx.so", "-shared", "-fPIC")
    profile("-g", build("void nothing(void), unused(void);\nint main(void) { unused(); REPEAT_FOR(0.3) for (int i = 0; i < 500000; i++) nothing(); }",
                        "app", "-L.", "-lx", "-Wl,-rpath,$ORIGIN", flags))
    found = shares("-x", own_programs())
    assert found["nothing@plt"] > 1 and found["nothing@plt"] + found["main"] > 98
    assert all(";main;nothing" in line for line in run("opreport", "--format=folded", "-i", "nothing*").stdout.splitlines())


@pytest.mark.parametrize("strip", [[], ["-s"]])
def test_versions(strip):
    Path("map").write_text("V1 { global: work; local: *; }; V2 { global: work; } V1;")
    build("""KEEP void old_work(void) { BURN(0.1); }\nKEEP void new_work(void) { BURN(0.2); }
        __asm__(".symver old_work, work@V1\\n.symver new_work, work@@V2");""", "libx.so", "-shared", "-fPIC", "-Wl,--version-script=map", *strip)
    app = build('void work(void), old(void);\n__asm__(".symver old, work@V1");\nint main(void) { work(); old(); old(); }', "app", "-L.", "-lx", "-Wl,-rpath,$ORIGIN")
    profile(app)
    assert {name for name, _ in counts().most_common(2)} == {"work@V1", "work@@V2"}
    for typed, meant, calls in (("work", "work@@V2", 1), ("work@V1", "work@V1", 2), ("work@@V2", "work@@V2", 1), (".work", "work@@V2", 1)):
        assert set(counts("-i", typed)) == {meant}
        assert run("ocount", "-b", f"--probe=libx.so:{typed}", app).stdout.split(",")[1] == str(calls)


def test_cpp_names_in_filters():
    profile(build("""#include <string>
        #include <vector>
        namespace app { KEEP void f(const std::vector<std::string>&, int) { BURN(0.1); } KEEP void f(char*) { BURN(0.1); } }
        int main() { app::f({}, 1); app::f(nullptr); }""", compiler="g++"))
    assert "app::f(vector<string> const&, int)" in counts("-D", "smart") and "_ZN3app1fEPc" in counts("-D", "none")
    assert [len(counts("-i", name)) for name in ("app::f", "app::f(char*)", "_ZN3app1fEPc", "app::*", "app::f(vector<string> const&, int),x")] == [2, 1, 1, 2, 1]
    assert "app::f(char*)" not in counts("-e", "app::f(char*)")


def test_probes_count_every_call_of_the_target_alone():
    app = build("calls.c")
    stranger = start("sh", "-c", f"for i in 1 2 3 4 5 6; do {app} 3000; done")
    assert re.search(r"app:counted +120000 ", run("ocount", "--probe=./app:counted", app, 20000).stdout)
    stranger.wait()
    for name in ("pthread_create", "pthread_create@@GLIBC_2.34"):
        assert re.search(rf"{LIBC}:{name} +4 ", run("ocount", f"--probe={LIBC}:{name}", app).stdout)
    run("operf", "-g", "--stack-size=4K", "--probe=./app:counted", app, 100)  # a ring holds all of these copies
    assert counts() == {"counted": 600}
    refused("ocount", f"--probe={LIBC}:pthread_creat", app, saying=["near", "pthread_create"])
    refused("ocount", f"--probe={LIBC}:strlen", app, saying=["IFUNC"])


def test_probes_in_the_daemon(daemon):
    app = build("calls.c")
    run("opcontrol", "--start", "--probe=app:counted")
    sh(f"{app} 50")
    run("opcontrol", "--shutdown")
    assert [row["samples"] for row in rows("-l", "event:*counted")] == ["300"]


def test_the_vdso_has_symbols_and_assembly():
    profile(build("pages.c"))
    assert any("clock_gettime" in name for name in counts("[vdso]"))
    assert "clock_gettime" in run("opannotate", "-a", "[vdso]").stdout


TWINS = """{0} __attribute__((noinline)) void left(volatile long* n) {{ while (--*n) {{}} }}
    {0} __attribute__((noinline)) void right(volatile long* n) {{ while (--*n) {{}} }}
    int main(int count, char** words) {{
        volatile long n;
        REPEAT_FOR(0.1) {{
            n = 500000;
            if (count > 1) left(&n); else right(&n);
        }}
    }}"""


@pytest.mark.parametrize("compiler, storage, flags", [
    *((compiler, "", f"-ffunction-sections -fuse-ld={linker} -Wl,--icf=all") for compiler, linker in
      [("clang", "lld"), ("gcc", "gold"), ("clang", "mold"), ("clang++", "lld")]),
    ("clang", "", "-ffunction-sections -fuse-ld=lld -Wl,--icf=all -g0"),
    ("clang", "", "-ffunction-sections -fuse-ld=lld -Wl,--icf=all -gsplit-dwarf"),
    ("gcc", "static", "-fipa-icf"), ("gcc", "static", "-fipa-icf -g0"), ("g++", "static", "-fipa-icf"),
])
def test_folded_functions_are_all_named(compiler, storage, flags):
    profile(build(TWINS.format(storage), "app", *flags.split(), compiler=compiler))
    assert len({line.split()[0] for line in sh("nm app | grep -E 'left|right'").splitlines()}) == 1
    name = "left(long volatile*)|right(long volatile*)" if "++" in compiler else "left|right"
    assert counts()[name] > most_of(0.1) and set(counts("-i", "right")) == {name}
    assert "identical functions" in run("opreport", "-l").stderr
    assert re.search(rf"folded: +\d+ samples are in any of {re.escape(name)}", run("opreport", "--explain").stdout)


@pytest.mark.parametrize("flags", ["-fuse-ld=bfd", "-fuse-ld=bfd -g0", "-fuse-ld=lld", "-fuse-ld=mold"])
def test_aliases_are_not_called_folded(flags):
    profile(build("""#include <cstdlib>
        #include <cstring>
        extern "C" { KEEP void work(void) { BURN(0.05); } void other_name(void) __attribute__((alias("work"))); }
        struct thing { thing(); };
        KEEP thing::thing() { BURN(0.05); }
        static char from[4096] = "12345", to[4096];
        int main(int count, char**) {
            other_name();
            thing();
            REPEAT_FOR(0.1)
                for (int i = 0; i < 10000; i++) { memcpy(to, from, 4000 + count); free(malloc(strtoll(to, 0, 10))); }
        }""", "app", "-fno-builtin", *flags.split(), compiler="g++"))
    assert {"work", "thing::thing()"} <= set(counts()) and counts(by="image")["libc.so.6"] > 30
    done = run("opreport", "--explain")
    assert not any("|" in name for name in counts()) and "folded" not in done.stdout and "identical" not in done.stderr


@pytest.mark.parametrize("linker", ["bfd", "mold"])
def test_a_static_c_librarys_aliases_are_not_called_folded(linker):
    profile(build("""#include <stdlib.h>
        int main(void) {
            REPEAT_FOR(0.2)
                for (int i = 0; i < 10000; i++) free(aligned_alloc(64, strtoll("64", 0, 10)));
        }""", "app", "-static", "-fno-builtin", f"-fuse-ld={linker}"))
    assert len(counts("-x")) > 4 and not any("|" in name for name in counts("-x"))


def test_no_advice_is_given_for_code_that_has_no_source():
    build("void nothing(void) {}", "libx.so", "-shared", "-fPIC")
    profile(build("""void nothing(void);
        int main(void) {
            struct timespec now;
            REPEAT_FOR(0.3)
                for (int i = 0; i < 500000; i++) { nothing(); if (i % 16 == 0) clock_gettime(CLOCK_MONOTONIC, &now); }
        }""", "app", "-L.", "-lx", "-Wl,-rpath,$ORIGIN"))
    stubs = counts("-x", "-i", "*@plt").total()
    assert run("opreport", "-l", "-g", "-x", "-i", "*@plt,main").stderr.splitlines()[1:] == [
        f"opreport: {stubs} samples have no source lines: they are in PLT stubs, which have no source"]
    said = run("opreport", "-l", "-g", "[vdso]").stderr
    assert "carries no DWARF" in said and not re.search(" -g|--image-path|DEBUGINFOD", said)
