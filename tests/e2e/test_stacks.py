"""Whole stacks, and the reports made of them."""
import re
from collections import Counter
from pathlib import Path

import pytest
from support import assert_known_chains, build, counts, most_of, own_programs, profile, rows, run, stacks

pytestmark = pytest.mark.usefixtures("live")


def whole_share(found):
    """Leaves out exec and exit, during which there is no user stack, and whose cost depends on the machine."""
    running = Counter({stack: count for stack, count in found.items() if not re.search(r"sys_execve\b|;do_exit\b", stack)})
    return 1 - sum(count for stack, count in running.items() if "[truncated]" in stack) / running.total()


@pytest.mark.parametrize("compiler, flags", [("gcc", ""), ("clang", "-fuse-ld=lld"), ("gcc", "-static"), ("gcc", "-fno-asynchronous-unwind-tables"),
                                             ("clang", "-g0 -fno-asynchronous-unwind-tables")])
def test_known_chains(compiler, flags):
    app = build("chain.c", "app", *flags.split(), compiler=compiler)
    if flags == "-fno-asynchronous-unwind-tables":  # .debug_frame, compressed, and in a file of its own
        run("sh", "-ec", "objcopy --only-keep-debug --compress-debug-sections app app.debug; strip app; objcopy --add-gnu-debuglink=app.debug app")
    profile("-g", app, 0.2, "large")
    assert_known_chains(stacks(), 500)
    assert stacks().total() == counts().total() and whole_share(stacks()) > 0.98


@pytest.mark.parametrize("words", [["g++", "-O1", "-c", "load.cpp"],
                                   ["/usr/bin/python3", "-c", "import json\nfor i in range(40000): json.loads(json.dumps([list(range(99)), {'a': i}]))"]])
def test_real_programs_reach_their_entry(words):
    Path("load.cpp").write_text('#include <regex>\nbool matches(const char* text) { return std::regex_match(text, std::regex("a+")); }\n')
    profile("-g", *words)
    assert whole_share(stacks()) >= 0.99


def test_a_stack_that_ends_early_says_why():
    profile("-g", "--stack-size=1K", build("chain.c"), 0.1, "large")
    assert any(stack.startswith("app;[truncated];descend;") for stack in stacks()) and "--stack-size" in run("opreport", "-c").stderr
    source = "KEEP void leaf(void) { HIDE_FRAME; BURN(0.1); HIDE_FRAME; }\nint main(void) { leaf(); return 0; }\n"
    profile("-g", build(source, "app", "-g0", "-fno-asynchronous-unwind-tables", "-include", "hide_frame.h"))
    assert stacks()["app;[truncated];leaf"] > most_of(0.1) and "code without unwind tables" in run("opreport", "-c").stderr


def test_the_kernels_limit_on_frames_is_named():
    depth = int(Path("/proc/sys/kernel/perf_event_max_stack").read_text()) + 50
    source = ("static volatile int sink;\nKEEP void descend(int n) { if (n) descend(n - 1); else BURN(0.1); sink = n; }\n"
              f"int main(void) {{ descend({depth}); return 0; }}\n")
    profile("-g", "--unwind=fp", build(source, "app", "-fno-omit-frame-pointer"))
    advice = run("opreport", "-c").stderr
    assert "raise the sysctl kernel.perf_event_max_stack" in advice and "--callgraph" not in advice


@pytest.mark.parametrize("size, cure, no_cure", [("65528", "--unwind=fp", "--stack-size"), ("32K", "raise --stack-size", "--unwind=fp")])
def test_a_larger_copy_is_advised_only_if_there_is_one(size, cure, no_cure):
    source = ("int main(void) { volatile char wide[200000];\n"
              "for (int i = 0; i < 200000; i += 256) wide[i] = 0;\nBURN(0.1); return wide[0]; }\n")
    profile("-g", f"--stack-size={size}", build(source))
    advice = run("opreport", "-c").stderr
    assert cure in advice and no_cure not in advice


def test_frame_pointers_and_depth(daemon):
    app = build("chain.c", "app", "-fno-omit-frame-pointer")
    run("opcontrol", "--start", "--callgraph=4", "--unwind=fp")
    run(app, 0.15)
    run("opcontrol", "--shutdown")
    assert stacks(own_programs())["app;[truncated];descend;descend;descend;leaf"] > 30


def test_totals_count_recursion_once():
    profile("-g", build("chain.c"), 0.3)
    found = stacks()
    totals = {row["symbol"]: int(row["inclusive_samples"]) for row in rows("--inclusive")}
    for name in ("main", "descend", "leaf", "sorter"):
        assert totals[name] == sum(count for stack, count in found.items() if name in stack.split(";"))
    block = next(block for block in run("opreport", "-c").stdout.split("-" * 79) if re.search(r"^\d.* descend$", block, re.M))
    assert re.search(rf"^  {5 * totals['descend']} .* descend$", block, re.M)
    run("opgprof", "./app")
    assert re.search(rf"\s{counts()['leaf']}\.00 .* leaf", run("gprof", "-b", "-p", "app").stdout)


def test_pprof_reads_it():
    profile("-g", build("chain.c"), 0.2)
    run("opreport", "--format=pprof", "-o", "out.pb.gz")
    pprof = ["go", "tool", "pprof", "-symbolize=none", "-sample_index=samples"]
    assert re.search(rf"^ +{counts()['leaf']} .* leaf$", run(*pprof, "-top", "-noinlines", "out.pb.gz").stdout, re.M)
    raw = run(*pprof, "-raw", "out.pb.gz").stdout
    assert re.search(r"Build ID: (\w+)", run("readelf", "-n", "app").stdout)[1] in raw
    assert all(word in raw for word in ("application:[app]", "event:[cpu-clock]", "host:[", "chain.c:"))


def test_gprofs_call_graph():
    profile("-g", build("chain.c"), 0.3)
    run("opgprof", "./app")
    calls = sum(count for stack, count in stacks().items() if ";realigned;leaf" in stack)
    assert re.search(rf"\s{calls}/\d+ +realigned ", run("gprof", "-b", "-q", "app").stdout)
