"""The daemon's privileges on a board, and its work under them."""
import re
from pathlib import Path

import pytest
from privileges import ALWAYS_USED, assert_confined, assert_protected_segments, capabilities, is_position_independent
from support import TOP, counts, rows, run, shares, thread_times

pytestmark = pytest.mark.usefixtures("results")


def session(name):
    return "--session-dir=confined", f"session:{name}"


@pytest.mark.parametrize("name, for_perf", [("narrow", {"perfmon", "checkpoint_restore"}), ("debian", {"sys_admin"}), ("probing", {"sys_admin"})])
def test_every_thread_is_confined(arch, name, for_perf):
    statuses = [path.read_text() for path in Path("confined").glob(f"{name}-*.status")]
    assert len(statuses) >= 2
    for_stubs = {"sys_rawio"} if arch == "arm64" else set()
    for status in statuses:
        assert_confined(status)
        assert capabilities(status, "CapEff") == ALWAYS_USED | for_perf | for_stubs


@pytest.mark.parametrize("name, program", [("narrow", "contained"), ("debian", "split-stripped")])
def test_a_cpu_that_comes_back_is_sampled(name, program):
    assert counts(*session(name), by="image")[program] > 175, "of 400, less what the kernel took"


def test_the_filter_refuses_no_call_that_a_collector_makes():
    trace, clone3 = Path("confined/failed-calls.txt").read_text(), "435"
    assert re.search(r"operf-\d+ .* NR \d+ = -2$", trace, re.M)
    assert set(re.findall(r"NR (-?\d+) = -38$", trace, re.M)) <= {clone3}, "add it to daemon/confine/call_filter.cpp"


def test_a_new_module_is_named():
    assert shares(*session("narrow"), "other_mod")["other_spin"] > 70


def test_a_users_private_program_in_a_container_is_named():
    assert {"half", "three_tenths", "fifth"} <= set(counts(*session("narrow"), "contained"))


def test_a_probe_counts_on_a_cpu_that_comes_back():
    assert counts(*session("probing"), "event:*counted", "--image-path=.")["counted"] == 120


def test_waits_are_timed_on_a_cpu_that_comes_back():
    life = thread_times(Path("confined/mutex.txt").read_text())["client"].life
    ended_by_holder = rows(*session("waiting"), "--by=waker", "label:thread=client", "label:waker=holder")
    assert int(ended_by_holder[0]["value"]) > 400e6, "the lock is held ten times for 50 ms"
    assert int(ended_by_holder[0]["value"]) < 1.1 * life


@pytest.mark.parametrize("name", ["oprofiled", "opcontrol", "operf", "ocount"])
def test_the_static_commands_have_the_toolchains_defences(arch, triple, name):
    program = TOP / f"build/{arch}/bin/{name}"
    assert_protected_segments(program)
    assert "NEEDED" not in run("readelf", "-d", program).stdout
    has_static_pie = Path(run(f"{triple}-gcc", "-print-file-name=rcrt1.o").stdout.strip()).is_absolute()
    assert is_position_independent(program) == has_static_pie
