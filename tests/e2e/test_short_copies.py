"""At a high rate, stack copies shrink to what the stacks need."""
import re
from pathlib import Path

import pytest
from support import BIN, build, run, shortened_by_overload, stacks, start, wait_until

pytestmark = pytest.mark.usefixtures("live")

FULL_SIZE = 32256
# It is shallow until the file "go" appears, and then 20 KB deep.
PHASES = """#include <string.h>
#include <unistd.h>
KEEP void shallow(void) { BURN(0.05); }
KEEP void deep(void) { char room[20000]; memset(room, 1, sizeof room); __asm__ volatile("" :: "r"(room) : "memory"); BURN(1); }
int main(void) { while (access("go", F_OK) != 0) shallow(); deep(); return 0; }
"""


def copy_sizes():
    calls = Path("calls").read_text() if Path("calls").exists() else ""
    return {int(size, 0) for size in re.findall(r"sample_stack_user=(\w+),", calls)} - {0}


def test_copies_shrink_for_a_shallow_job_and_grow_back_when_it_gets_deep():
    recording = start("strace", "-v", "-o", "calls", "-e", "trace=perf_event_open", BIN / "operf", "-g", "-e", "cpu-clock:251000",
                      "--buffer-size=4000", build(PHASES))
    try:
        wait_until(lambda: min(copy_sizes(), default=FULL_SIZE) < 4096)
    finally:
        Path("go").touch()
        assert recording.wait() == 0

    found = stacks()
    in_shallow = {stack for stack in found if stack.endswith(";shallow")}
    assert any(";_start;" in stack for stack in in_shallow)
    assert all(stack.endswith(";main;shallow") and ";_start;" in stack for stack in in_shallow) or shortened_by_overload()
    in_deep = {stack: count for stack, count in found.items() if stack.endswith(";deep")}
    whole = sum(count for stack, count in in_deep.items() if ";_start;" in stack and stack.endswith(";main;deep"))
    marked = sum(count for stack, count in in_deep.items() if "[truncated]" in stack)
    # Usually 1% are cut. The limit leaves room for a collector that is kept waiting.
    assert whole + marked == sum(in_deep.values()) and whole > 2000, in_deep
    explained = run("opreport", "--explain").stdout
    assert "larger than its copy" not in explained and (marked == 0 or "had shrunk" in explained or shortened_by_overload())
