"""Unwind tables that are made to hurt the collector, and files of theirs that do not answer."""
from pathlib import Path

import pytest
from hanging_fs import HangingFs
from support import CLOCK, PATIENCE, ROOM_FOR_STACKS, build, command, most_of, profile, require, run, sh, shell_wait, stacks, start, wait_until

pytestmark = pytest.mark.usefixtures("live")

NOT_READ = "the file with an unwind table could not be read in time"
TWO_PHASES = """
    #include "hide_frame.h"
    static volatile int sink;
    KEEP void early(void) { HIDE_FRAME; BURN(0.2); HIDE_FRAME; }
    KEEP void late(void) { BURN(0.4); }
    int main(int argc, char** argv) { if (argc == 1) early(); else late(); return sink; }"""


def samples_in(found, ending, beginning=""):
    return sum(count for stack, count in found.items() if stack.startswith(beginning) and stack.endswith(ending))


def test_a_hostile_function_costs_no_memory_and_only_its_own_stacks():
    app = build(r"""
        #include "hide_frame.h"
        static volatile int sink;
        KEEP void leaf(void) { BURN(0.1); }
        /* DW_CFA_undefined, for register 33,554,431 */
        KEEP void names_high_register(void) { asm(".cfi_escape 0x07, 0xff, 0xff, 0xff, 0x0f"); leaf(); sink = 1; }
        /* DW_CFA_remember_state */
        KEEP void remembers(void) { asm(".rept 1000\n.cfi_escape 0x0a\n.endr"); HIDE_FRAME; leaf(); HIDE_FRAME; }
        KEEP void legible(void) { asm(".rept 1000\n.cfi_escape 0x0a\n.endr"); leaf(); sink = 2; }
        int main(void) { names_high_register(); remembers(); legible(); return sink - 2; }""")
    run("/usr/bin/time", "-f", "%M", "-o", "peak", *command("operf"), "-e", CLOCK, ROOM_FOR_STACKS, "-g", app)
    assert int(Path("peak").read_text()) < 200_000  # KB; a table of all those registers would take 512 MB
    found = stacks()
    assert samples_in(found, ";main;names_high_register;leaf") > most_of(0.1)
    assert samples_in(found, ";main;legible;leaf") > most_of(0.1)
    assert found["app;[truncated];remembers;leaf"] > most_of(0.1)
    assert "an unwind table is past the limits" in run("opreport", "-c").stderr


def mounted(owner=0):
    """Shows ./real at ./mnt."""
    require(Path("/dev/fuse").exists(), "this machine has no FUSE")
    return HangingFs("real", "mnt", owner)


def with_debug_file_on_the_mount():
    """./app, whose only unwind table lies in a debug file that it finds in ./mnt."""
    Path("real").mkdir()
    build(TWO_PHASES, "app", "-fno-asynchronous-unwind-tables")
    sh("objcopy --only-keep-debug app real/app.debug; strip -g app; objcopy --add-gnu-debuglink=real/app.debug app; ln -s mnt/app.debug .")
    return "./app"


def on_the_mount():
    Path("real").mkdir()
    build(TWO_PHASES, "real/app")
    return "mnt/app"


@pytest.mark.parametrize("make, call", [(on_the_mount, "open"), (on_the_mount, "read"), (with_debug_file_on_the_mount, "read")])
def test_a_hung_file_system_cuts_only_its_own_stacks_and_only_while_it_hangs(make, call):
    app, local = make(), build(TWO_PHASES, "local")
    with mounted() as fs:
        fs.hang(call)
        script = f"{app}; {local}; touch halfway; {shell_wait('[ -e resumed ]')}; {app} late"
        operf = start("operf", "-e", CLOCK, ROOM_FOR_STACKS, "-g", "--flush-interval=0.2", "sh", "-c", script)
        try:
            wait_until(lambda: Path("halfway").exists() and NOT_READ in run("opreport", "-c", status=None).stderr)
            wait_until(lambda: samples_in(stacks(), ";main;early", beginning="local;") > most_of(0.2))
            assert fs.unanswered() > 0
        finally:
            fs.resume()
            Path("resumed").touch()
            assert operf.wait(PATIENCE) == 0
        found = stacks()
    assert samples_in(found, "", beginning="app;[truncated];") > most_of(0.2)
    assert samples_in(found, ";main;late") > most_of(0.2)


@pytest.mark.parametrize("owner, stack", [(0, ";main;early"), (65534, "app;[truncated];early")])
def test_a_debug_file_is_not_read_from_another_users_fuse_mount(owner, stack):
    app = with_debug_file_on_the_mount()
    with mounted(owner):
        profile("-g", app)
    assert samples_in(stacks(), stack) > most_of(0.2)
