"""All parts of the daemon at work at the same time. tests/run-sanitized runs this on sanitized builds, to find races."""
import os
import time

import pytest
from bench.churn import churning
from support import BIN, PATIENCE, counts

pytestmark = pytest.mark.usefixtures("live")
PATIENCE_UNDER_SANITIZERS = 4 * PATIENCE


def look_until(daemon, condition):
    end = time.monotonic() + PATIENCE_UNDER_SANITIZERS
    while not condition():
        assert time.monotonic() < end, f"no report showed {daemon.unseen()}"
        daemon.look()
        time.sleep(0.1)


def test_the_daemon_under_churn():
    """It samples only this test's processes. Others could bring so many images that no merged interval would be kept."""
    with churning(BIN, f"--pid={os.getpid()}") as daemon:
        look_until(daemon, lambda: not daemon.unseen())
        daemon.control("--save=earlier")
        assert counts("session:earlier", "label:process=churn-*").total() > 0
        for _ in range(3):
            daemon.reset()
            daemon.control("--stop")
            daemon.control("--start")
            daemon.look()
        daemon.reset()
        look_until(daemon, lambda: not daemon.unseen())


def test_a_system_wide_daemon_under_churn():
    """It follows all processes. But a sanitized daemon could neither unwind nor hash all that a busy machine runs."""
    with churning(BIN, "--callgraph=0", "--image=*/churn-*") as daemon:
        daemon.reset()
        look_until(daemon, lambda: daemon.seen >= {"short processes", "a perf map"})


def test_a_daemon_that_times_waits_under_churn():
    """This test's own threads are asleep when it starts, so their stacks are read from /proc, on yet another thread."""
    with churning(BIN, f"--pid={os.getpid()}", "--wall") as daemon:
        for _ in range(2):
            daemon.reset()
            look_until(daemon, lambda: daemon.seen >= {"unwound stacks", "short processes"})
            assert counts("event:off-cpu", "label:state=sleeping").total() > 0
            daemon.control("--stop")
            daemon.control("--start")
