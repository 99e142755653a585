"""What kernel-events.sh recorded, read on the host."""
import os
import re
from pathlib import Path

import pytest
from support import counts, rows, stacks, thread_times, values


@pytest.fixture(autouse=True)
def recordings(results):
    os.chdir("kernel-events")


def session(name):
    return [f"--session-dir={name}", "--image-path=..,../lib,../module"]


def test_a_wait_for_a_lock_has_its_length_its_stack_and_its_waker():
    waited = thread_times(Path("mutex.txt").read_text())["client"].waited
    found = stacks(*session("mutex"), "event:off-cpu", "label:thread=client")
    for_lock = {stack: value for stack, value in found.items() if ";want_lock;wait_for_lock;" in stack}
    assert sum(for_lock.values()) == pytest.approx(waited, rel=0.1)
    assert not [stack for stack in for_lock if "[truncated]" in stack]
    assert max(for_lock, key=for_lock.get).endswith(";futex_wait;futex_wait_queue;schedule")
    assert values(*session("mutex"), "label:thread=client", "label:state=sleeping", by="waker").most_common(1)[0][0] == "holder"
    assert "arch_timer" in values(*session("mutex"), "label:thread=holder", by="waker")


def test_both_sides_of_a_deadlock_have_their_stacks(arch):
    found = values(*session("deadlock"), "event:off-cpu", by="symbol")
    assert set(found) == {"wait_for_both", "left_wants_right", "right_wants_left"} and min(found.values()) > 0.99e9
    for stack in stacks(*session("deadlock"), "event:off-cpu"):
        assert "[truncated]" not in stack
        assert "futex_wait" in stack or arch == "armhf", "only a 32-bit kernel shows no other thread's stack"


def test_irq_time_is_what_the_handler_and_each_tasklet_burnt():
    burnt = {name: 1000 * int(us) for name, us in re.findall(r"(\w+)_us:(\d+)", Path("burnt.txt").read_text())}
    in_module = (*session("interrupts"), "event:irq-time", "burnirq")
    runs, found = counts(*in_module), values(*in_module, by="symbol")
    assert set(found) == {"burning_handler", "short_tasklet", "long_tasklet", "last_tasklet"}
    # Emulated tracepoints, and any stall of the host within them, add to each run. A tasklet's own figure includes the
    # interrupts that came during it.
    assert 1.0 <= found["burning_handler"] / burnt["handler"] < 1.5
    for tasklet in ("short_tasklet", "long_tasklet"):
        assert runs[tasklet] == 50
        assert found[tasklet] == pytest.approx(burnt[tasklet], rel=0.4)
    assert set(values(*session("interrupts"), "event:irq-time", "label:thread=burner", by="symbol")) == {"burning_handler"}
    assert any(stack.endswith("tasklet_action;long_tasklet") for stack in stacks(*session("interrupts"), "event:irq-time"))


def test_a_drivers_wait_is_counted_in_the_driver():
    assert values(*session("interrupts"), "label:state=uninterruptible", by="symbol")["fire_set"] > 50 * 5e6


def test_a_kprobe_counts_calls_and_weighs_an_argument():
    [row] = rows(*session("kprobe"), "-l")
    assert (row["symbol"], row["samples"], row["value"], row["unit"]) == ("vfs_read", "30", "30000", "bytes")
    assert all(stack.endswith("ksys_read;vfs_read") for stack in stacks(*session("kprobe")))
    assert "kernel:vfs_write,25," in Path("counted.txt").read_text()
    assert re.search("no such function; near names are .*vfs_read", Path("unknown.txt").read_text())


def test_a_tracepoint_has_its_callers_and_leaves_no_mount():
    found = stacks(*session("tracepoint"))
    assert found.total() > 0 and any("proc_self_get_link" in stack for stack in found)
    assert all(stack.count("proc_self_get_link") <= 1 and stack.count("kmalloc_trace") <= 1 for stack in found)
    assert Path("mounts.txt").read_text() == "0\n"
