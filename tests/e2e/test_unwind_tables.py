"""Unwind tables that are made to hurt the collector, and files of theirs that do not answer."""
from pathlib import Path

import pytest
from support import CLOCK, ROOM_FOR_STACKS, build, command, most_of, run, stacks

pytestmark = pytest.mark.usefixtures("live")


def samples_in(found, ending):
    return sum(count for stack, count in found.items() if stack.endswith(ending))


def test_a_hostile_function_costs_no_memory_and_only_its_own_stacks():
    app = build(r"""
        static volatile int sink;
        KEEP void leaf(void) { BURN(0.1); }
        /* DW_CFA_undefined, for register 33,554,431 */
        KEEP void names_high_register(void) { asm(".cfi_escape 0x07, 0xff, 0xff, 0xff, 0x0f"); leaf(); sink = 1; }
        /* DW_CFA_remember_state */
        KEEP void remembers(void) { asm(".rept 1000\n.cfi_escape 0x0a\n.endr"); leaf(); sink = 2; }
        int main(void) { names_high_register(); remembers(); return sink - 2; }""")
    run("/usr/bin/time", "-f", "%M", "-o", "peak", *command("operf"), "-e", CLOCK, ROOM_FOR_STACKS, "-g", app)
    assert int(Path("peak").read_text()) < 200_000  # KB; a table of all those registers would take 512 MB
    found = stacks()
    assert samples_in(found, ";main;names_high_register;leaf") > most_of(0.1)
    assert found["app;[truncated];remembers;leaf"] > most_of(0.1)
    assert "an unwind table is past the limits" in run("opreport", "-c").stderr
