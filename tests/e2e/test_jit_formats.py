"""What perf maps and jitdumps hold beside names: unwinding records, clocks, lines and owners."""
import os
import re
from pathlib import Path

import pytest
from support import build, burned, counts, most_of, profile, run, runtime, shortened_by_overload, stacks
from test_jit import in_container

pytestmark = pytest.mark.usefixtures("live")


def assert_callers(found, function, chain, least):
    """Stacks that hold the function have the whole chain, or else are among the few that are marked."""
    holding = {stack: count for stack, count in found.items() if re.search(function, stack)}
    whole = {stack: count for stack, count in holding.items() if not re.search(r"\[truncated\]|\(skipped\)", stack)}
    assert all(re.search(chain, stack) for stack in whole), whole
    assert sum(whole.values()) >= least - shortened_by_overload(), holding


@pytest.mark.parametrize("clock", ["monotonic", "tsc"])
def test_unwinding_records_follow_the_dumps_clock(clock):
    profile("-g", build("jit_frames.c"), clock)
    assert (counts()["first"], counts()["second"]) == (burned(0.2), burned(0.2))
    for function in ("first", "second"):
        assert_callers(stacks(), f";{function}$", f";main;run;outer;{function}$", most_of(0.2))


def test_a_clock_that_cannot_be_matched():
    profile(build("jit_frames.c"), "realtime")
    found = counts()
    unnamed = sum(count for name, count in found.items() if name.startswith("anon "))
    assert found["first"] + unnamed + found["second"] == burned(0.4)
    assert found["first"] < 233 and found["second"] < 233
    report = run("opreport", "-l", "--explain")
    assert unnamed < 10 or "CLOCK_MONOTONIC" in report.stdout + report.stderr


@pytest.mark.parametrize("version, flag", [("3.12", "perf"), ("3.13", "perf_jit")])
def test_pythons_trampolines(version, flag):
    """Those of 3.12 have neither a frame record nor an unwinding record."""
    Path("job.py").write_text("import time\ndef leaf():\n    while time.process_time() < 0.5:\n        sum(range(20000))\n"
                              "def middle():\n    leaf()\ndef top():\n    middle()\ntop()\n")
    profile("-g", "sh", "-c", f"echo $$ > pid; exec {runtime('python' + version)} -S -X {flag} job.py")
    pid = int(Path("pid").read_text())
    Path(f"/tmp/jit-{pid}.dump" if flag == "perf_jit" else f"/tmp/perf-{pid}.map").unlink()
    assert_callers(stacks(), "py::leaf", "_start;.*py::top.*py::middle.*py::leaf", 150)


def test_lines_from_llvms_jit():
    """The loop is shorter than the 0x40 bytes that LLVM adds to the address of each line."""
    Path("hot.c").write_text("int main(void) {\n"
                             "  volatile long left = 200000000;\n"
                             "  while (--left) {}\n"
                             + "  left = 0;\n" * 12 +
                             "}\n")
    run("clang", "-g", "-O1", "-S", "-emit-llvm", "hot.c")
    profile("env", f"JITDUMPDIR={os.getcwd()}", "lli", "-jit-kind=mcjit", "hot.ll")
    on_the_loop = re.search(r"^ *(\d+) +[\d.]+ :  while", run("opannotate", "-s", "-i", "main").stdout, re.M)[1]
    assert int(on_the_loop) > 0.8 * counts()["main"] > 10


def test_a_map_from_before_root_was_dropped():
    build("""#include <stdio.h>
        #include <string.h>
        #include <sys/mman.h>
        #include <unistd.h>
        int main(void) {
            char path[64], *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            memcpy(code, "\\x48\\xff\\xcf\\x75\\xfb\\xc3", 6);
            sprintf(path, "/tmp/perf-%d.map", getpid());
            FILE* map = fopen(path, "w");
            fprintf(map, "%lx 6 generated\\n", (long)code), fclose(map);
            if (setuid(65534)) return 1;
            REPEAT_FOR(0.3) ((void (*)(long))code)(1000000);
        }""")
    profile(*in_container("umask 022; ./app"))
    assert counts()["generated"] > most_of(0.3)
