"""Names and lines from other compilers than those of C and C++, and after BOLT."""
import os
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from support import TOP, WORKLOADS, build, counts, most_of, profile, require, rows, run, stacks

pytestmark = pytest.mark.usefixtures("live")

BOLT = "/usr/lib/llvm-16/bin/llvm-bolt"


def test_a_stripped_go_program():
    require(shutil.which("go"), "Go is not installed")
    environment = {**os.environ, "GOCACHE": str(TOP / "build/go-cache"), "GO111MODULE": "off"}
    run("go", "build", "-ldflags=-s -w", "-o", "app", WORKLOADS / "inlined.go", env=environment)
    profile("-g", "./app")
    found = stacks("--inline")
    callers = "app;runtime.goexit;runtime.main;main.main;main.mid;main.hot;main.spin"
    assert found[f"{callers};main.step"] > 0.1 * found.total()
    assert found[f"{callers};main.step"] + found[callers] > 0.7 * found.total()
    assert re.search(r"^ *\d+ +[\d.]+ +:.*// the hot line", run("opannotate", "--source").stdout, re.MULTILINE)
    assert "app (Go's function table)" in run("opreport", "--explain").stdout


def test_d_names():
    require(shutil.which("gdc"), "gdc is not installed")
    Path("shapes.d").write_text("module shapes;\nextern(C) void burn();\nlong area(long n) { burn(); return n; }\n"
                                "extern(C) int main() { return area(0) != 0; }\n")
    build("void burn(void) { BURN(0.05); }", "burn.o", "-c")
    run("gdc", "-fno-druntime", "shapes.d", "burn.o", "-o", "app")
    profile("-g", "./app")
    assert stacks().most_common(1)[0][0].endswith(";main;shapes.area(long);burn")
    assert stacks("--demangle=none").most_common(1)[0][0].endswith(";main;_D6shapes4areaFlZl;burn")


def test_ambiguous_schemes_are_demangled_only_where_the_file_shows_their_language():
    """The data are what GNAT and ocamlopt write for each unit."""
    functions = """KEEP void shop__cart__add__2(void) { BURN(0.05); }\nKEEP void camlShop__total_81(void) { BURN(0.05); }
        KEEP void lib__helper(void) { BURN(0.05); }\nint main(void) { shop__cart__add__2(); camlShop__total_81(); lib__helper(); }"""
    build(functions, "plain")
    build("short shop__cart_E = 1;\nlong camlShop__frametable = 1;\n" + functions, "mixed")
    profile("sh", "-c", "./plain; ./mixed")
    as_written = {"shop__cart__add__2", "camlShop__total_81", "lib__helper"}
    assert as_written <= set(counts("image:plain"))
    assert as_written <= set(counts("image:mixed", "--demangle=none"))
    assert {"shop.cart.add", "Shop.total_81", "lib__helper"} <= set(counts("image:mixed"))
    for typed in ("shop.cart.add", "shop.*", "shop__cart__add__2"):
        assert set(counts("image:mixed", "-i", typed)) == {"shop.cart.add"}


def rewrite_with_bolt(program, *flags):
    """The profile makes BOLT take hot's loop for cold, and move it to a part of its own."""
    require(os.path.exists(BOLT), "bolt-16 is not installed")
    Path("profile").write_text("no_lbr\n1 hot 0 1000\n1 main 0 10\n")
    run(BOLT, program, "-o", "after", "-data", "profile", "-reorder-blocks=ext-tsp", *flags)
    return "./after"


BOLT_SOURCE = """KEEP void hot(double seconds) { if (seconds > 0) BURN(seconds); }
    KEEP void unmoved(void) { BURN(0.1); }
    int main(int argc, char** argv) { hot(0.1 * argc); unmoved(); return 0; }"""


@pytest.mark.parametrize("path, flags", [("absolute", ["-Wl,-q"]), ("relative", [])])
def test_functions_that_bolt_has_moved_and_split(path, flags):
    """The source's path decides how BOLT garbles gcc's table of files. Only with -q does it move whole functions."""
    Path("app.c").write_text('#include "burn.h"\n' + BOLT_SOURCE)
    run("gcc", "-O2", "-gdwarf-5", f"-I{WORKLOADS}", os.path.abspath("app.c") if path == "absolute" else "app.c", "-o", "app", *flags)
    profile("-g", rewrite_with_bolt("app", "-split-functions", "-split-all-cold", "-update-debug-sections"))
    for name, line in (("hot.cold.0", 2), ("unmoved", 3)):
        assert sum(count for stack, count in stacks().items() if re.search(f";_start;.*;main;{name}$", stack)) > most_of(0.1)
        lines = Counter()
        for row in rows("-d", "-g", "-i", name):
            lines[row["file"], int(row["line"])] += int(row["samples"])
        assert lines["app.c", line] > most_of(0.1)


def test_a_debug_file_from_before_bolt_is_refused():
    """Without a build-id, only the debuglink's checksum and the sections' sizes vouch for it, and both still fit."""
    build(BOLT_SOURCE, "app", "-Wl,--build-id=none")
    run("objcopy", "--only-keep-debug", "app", "app.debug")
    run("objcopy", "--strip-debug", "--add-gnu-debuglink=app.debug", "app")
    profile(rewrite_with_bolt("app"))
    explanation = run("opreport", "--explain", "image:after").stdout
    assert "app.debug belongs to another build" in explanation and "-update-debug-sections" in explanation
    assert "app.c" not in run("opreport", "-l", "-g").stdout
