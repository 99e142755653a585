"""opreport --compare=cost, on sessions laid by hand and on page faults, whose number is exact."""
import json
import os
import re
import shutil
from pathlib import Path

import pytest
from laid_perf import KERNEL, KERNEL_START, Recording
from support import BIN, TOP, build, refused, rows, run

COST = ["opreport", "--compare=cost"]
FUNCTIONS = ["parse", "solve", "write"]
WALL = f"--session-dir={TOP}/tests/fixtures/format-2/wall"


def lay(name, milliseconds_apart=1, **milliseconds):
    """A session in which kernel functions run one after the other, by default without a pause."""
    Path("kallsyms").write_text("".join(f"{KERNEL_START + 256 * number:x} T {function}\n"
                                        for number, function in enumerate(["_text", *FUNCTIONS, "_etext"])))
    recording = Recording()
    recording.kernel()
    places = [KERNEL_START + 256 * (1 + FUNCTIONS.index(function)) for function, count in milliseconds.items() for _ in range(count)]
    for tick, place in enumerate(places):
        recording.sample(place, 10**9 + tick * milliseconds_apart * 10**6, mode=KERNEL)
    run("opimport", "--kallsyms=kallsyms", f"--session-dir={name}", recording.save())


def sides(before, after):
    return ["{", f"archive:{before}", "}", "{", f"archive:{after}", "}"]


def costs(*words):
    return {row["symbol"]: (float(row["before"]), float(row["after"]), row["verdict"]) for row in rows("--compare=cost", *words)}


def test_the_total_comes_first_in_each_format():
    lay("a", parse=1000, solve=600, write=100)
    lay("b", parse=990, solve=1200)
    text = run(*COST, "-n", *sides("a", "b")).stdout
    assert [(*words[:4], words[5], words[-1]) for words in map(str.split, text.splitlines())] == [
        ("1700.0", "2190.0", "+490.0", "+28.8", "slower", "[total]"), ("600.0", "1200.0", "+600.0", "+100.0", "slower", "solve"),
        ("100.0", "0.0", "-100.0", "gone", "faster", "write"), ("1000.0", "990.0", "-10.0", "-1.0", "noise", "parse")]
    assert list(costs(*sides("a", "b")).items())[:2] == [("[total]", (1.7e9, 2.19e9, "slower")), ("solve", (6e8, 1.2e9, "slower"))]
    report = json.loads(run(*COST, "--format=json", "--significant", *sides("a", "b")).stdout)
    assert [total["difference"] for total in report["cost"]["totals"]] == [4.9e8]
    assert [row["symbol"] for row in report["rows"]] == ["solve", "write"]


def test_the_gate_and_its_statuses():
    lay("base", parse=1000, solve=1000)
    lay("faster", parse=1000, solve=300)
    lay("doubled", parse=2000, solve=2000)
    run(*COST, "--fail-with=3", *sides("base", "faster"))
    assert "the total rose by 2000.0 ms" in run(*COST, "--fail-with=3", *sides("base", "doubled"), status=3).stderr
    run(*COST, "--fail-above=99", "-t", "90", *sides("base", "doubled"), status=1)
    run(*COST, "--fail-above=150", *sides("base", "doubled"))
    run(*COST, *sides("base", "doubled"))
    run(*COST, "--fail-with=3", *sides("base", "missing"), status=1)
    for shares in (["-l"], ["-l", "--compare= Share"], ["--format=html"]):
        run("opreport", *shares, "--fail-with=4", *sides("base", "faster"), status=4)
        run("opreport", *shares, "--fail-with=4", *sides("base", "doubled"))
    run(*COST, "--format=html", "--fail-with=4", *sides("base", "doubled"), status=4)


@pytest.mark.parametrize("flag", ["--compare=time", "--fail-with=0", "--fail-with=256", "--fail-with=x", "--fail-above=-1", "--accumulated"])
def test_bad_flags_are_wrong_usage(flag):
    refused(*COST, flag, *sides("a", "b"), status=2, saying=[flag.split("=")[0]])


def test_repeats_are_averaged_by_cost_and_added_up_by_share():
    for name, solve in {"a1": 990, "a2": 1010, "b1": 1000, "b2": 1005, "b3": 995}.items():
        lay(name, solve=solve)
    assert costs(*sides("a1,a2", "b1,b2,b3"))["solve"] == (pytest.approx(1e9), pytest.approx(1e9), "noise")
    [row] = rows("-l", *sides("a1,a2", "b1,b2,b3"))
    assert (row["baseline_samples"], row["samples"]) == ("2000", "3000")


def test_ranges_of_time_are_compared_for_equal_time():
    lay("a", milliseconds_apart=20, parse=750, solve=1250)  # in intervals of 10 s
    start = json.loads(run("opreport", "--format=json", "archive:a").stdout)["start"]
    first, last = f"until:@{start + 5}", f"since:@{start + 25}"
    assert [row["symbol"] for row in rows("-l", "archive:a", first)] == ["parse"]
    assert rows("-l", "archive:a", last, f"--since=@{start}") == rows("-l", "archive:a", f"--since=@{start + 25}")
    found = costs("archive:a", "{", first, "}", "{", last, "}")
    assert found["[total]"] == (pytest.approx(5e8, rel=0.01), pytest.approx(5e8, rel=0.01), "noise")
    assert "for equal time" in run(*COST, "archive:a", "{", first, "}", "{", last, "}").stdout
    refused("opreport", "archive:a", first, last, status=2, saying=["leave no time"])
    refused("opreport", "archive:a", "since:soon", status=2, saying=["not a time"])
    refused("opreport", "archive:a", "until:@1", saying=["no samples in that time", "until:"])


def test_a_range_for_both_sides_hides_no_slowdown():
    lay("a", solve=1000)
    lay("b", solve=2000)
    assert costs("since:@0.5", *sides("a", "b"))["[total]"] == (1e9, 2e9, "slower")


def test_waiting_counts_and_groups_add_up():
    compared = ["{", "session:previous", "}", "{", "}"]
    total, *threads = rows("--compare=cost", "--by=thread", WALL, *compared)
    assert total["thread"] == "[total]"
    assert float(total["after"]) == sum(float(row["after"]) for row in threads) == sum(int(row["value"]) for row in rows(WALL))
    assert costs(WALL, *compared)["long_nap"][2] == "slower"


# touch(N) takes N page faults, in the function that it is written in.
TOUCHING = """#include <sys/mman.h>
#define touch(pages) do { volatile char* memory = (char*)mmap(0, (pages) * 4096L, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); \\
    madvise((void*)memory, (pages) * 4096L, MADV_NOHUGEPAGE); for (long page = 0; page < (pages); page++) memory[page * 4096] = 1; } while (0)
"""


def unchanged(faults):
    """The kernel may have taken away a page of the function's code."""
    return pytest.approx(faults, abs=3), pytest.approx(faults, abs=3), "noise"


def faults_of(name, source, *flags, compiler="gcc"):
    os.mkdir(name)
    run("operf", "-e", "page-faults:1", "-d", name, build(TOUCHING + source, f"{name}/app", *flags, compiler=compiler))


def test_clones_and_renumbered_lambdas_pair(live):
    source = """static __attribute__((noinline)) void fill(long pages) { touch(pages); }
int main(int argc, char**) {
    EDIT
    fill(700);
    [](int pages) __attribute__((noipa)) { touch(pages); }(200);
    [](int pages) __attribute__((noipa)) { touch(pages); }(500);
}"""
    faults_of("a", source, "-DEDIT=", compiler="g++")
    faults_of("b", source, "-DEDIT=if (argc > 5) { fill(argc); [](int) {}(0); }", compiler="g++")
    assert "fill(long) [clone .constprop.0]" in {row["symbol"] for row in rows("-l", "archive:a")}
    found = costs(*sides("a", "b"))
    assert (found["fill(long)"], found["main::{lambda(int)#*}::operator()(int) const"]) == (unchanged(700), unchanged(700))
    shares = run("opreport", "-l", "--fail-above=0", *sides("a", "b")).stdout
    assert re.search(r"^70\d .* fill\(long\)$", shares, re.M)


def test_a_function_that_only_one_build_inlines_keeps_its_cost(live):
    source = """static inline __attribute__((HOW)) void fill(long pages) { touch(pages); }
KEEP void caller(long pages) { fill(pages); touch(300); }
int main() { caller(700); }"""
    faults_of("a", source, "-DHOW=noinline", compiler="g++")
    faults_of("b", source, "-DHOW=always_inline", compiler="g++")
    for words in (sides("a", "b"), sides("b", "a"), ["--inline", *sides("a", "b")]):
        found = costs("--fail-above=2", *words)
        assert (found["fill(long)"], found["caller(long)"]) == (unchanged(700), unchanged(300))


def test_a_change_in_inlined_code_leads_to_the_flag_that_names_it(live):
    source = """static inline __attribute__((always_inline)) void fill(long pages) { touch(pages); }
KEEP void caller(long pages) { fill(pages); }
int main() { caller(PAGES); }"""
    faults_of("a", source, "-DPAGES=700", compiler="g++")
    faults_of("b", source, "-DPAGES=1400", compiler="g++")
    assert "caller(long) has changed, and has functions inlined into it; --inline" in run(*COST, *sides("a", "b")).stderr


def test_the_manuals_recipe(live):
    """operf is given an exact event, so that the outcome does not depend on the machine."""
    manual = (TOP / "doc/manual.md").read_text()
    recipe = re.search(r"## Comparing\n.*?\n(    for run in .*?\n)\n", manual, re.S)[1]
    os.mkdir("bin")
    Path("bin/operf").write_text(f'#!/bin/sh\nexec {BIN}/operf -e page-faults:1 "$@"\n')
    os.chmod("bin/operf", 0o755)
    for name, pages in {"base": 1000, "new": 1200}.items():
        os.mkdir(name)
        build(TOUCHING + f"int main(void) {{ touch({pages}); }}", f"{name}/app")
    environment = {**os.environ, "PATH": f"{os.getcwd()}/bin:{BIN}:{os.environ['PATH']}"}
    assert re.search(r"regression: main rose by (19|20)\d page-faults", run("sh", "-ec", recipe, env=environment, status=3).stderr)
    shutil.copy("base/app", "new/app")
    assert "[total]" in run("sh", "-ec", recipe, env=environment).stdout
