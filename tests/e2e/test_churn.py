"""All parts of the daemon at work at the same time. tests/run-sanitized runs this on sanitized builds, to find races."""
import time

import pytest
from bench.churn import churning
from support import BIN, PATIENCE, counts

pytestmark = pytest.mark.usefixtures("live")
PATIENCE_UNDER_SANITIZERS = 4 * PATIENCE


def look_until_all_is_seen(daemon):
    end = time.monotonic() + PATIENCE_UNDER_SANITIZERS
    while daemon.unseen():
        assert time.monotonic() < end, f"no report showed {daemon.unseen()}"
        daemon.look()
        time.sleep(0.1)


def test_the_daemon_under_churn():
    with churning(BIN) as daemon:
        look_until_all_is_seen(daemon)
        daemon.control("--save=earlier")
        assert counts("session:earlier", "label:process=churn-*").total() > 0
        for _ in range(3):
            daemon.reset()
            daemon.control("--stop")
            daemon.control("--start")
            daemon.look()
        daemon.reset()
        look_until_all_is_seen(daemon)
