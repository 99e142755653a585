import os
import secrets
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from support import CLOCK, require, run


def name_that_matches_nothing():
    """Output holds the folder's path, and tests search output. These letters spell no word, flag or number, decimal or hex."""
    return "opsuite" + "".join(secrets.choice("JQZ") for _ in range(20))


@pytest.fixture(autouse=True)
def work(monkeypatch, tmp_path_factory):
    """A folder of its own for each test, which any user can enter, and which is also HOME. All tests share one cache."""
    folder = Path(tempfile.gettempdir(), name_that_matches_nothing())
    folder.mkdir()
    folder.chmod(0o755)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("OPSUITE_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def live():
    require(os.geteuid() == 0 and run("opcontrol", "--check", status=None).returncode == 0, "live sampling needs root and perf events")


@pytest.fixture
def daemon(live, work):
    """opcontrol is set up for ./oprofile_data. Gives a function that returns the daemon's pid."""
    run("opcontrol", "--session-dir=oprofile_data", f"--event={CLOCK}")

    def pid():
        return int((work / "oprofile_data/lock").read_text())

    yield pid
    if run("opcontrol", "--shutdown", status=None).returncode != 0:
        os.kill(pid(), signal.SIGKILL)
