"""opcontrol where its settings cannot be saved, as on a product's read-only root."""
import os
from pathlib import Path

import pytest
from support import BIN, CLOCK, burner, counts, most_of, own_programs, run

pytestmark = pytest.mark.usefixtures("live")


def on_read_only_home(script):
    """Runs the script among processes of its own, which all end with it."""
    os.mkdir("home")
    setup = f"mount -t tmpfs -o ro none home; export HOME=$PWD/home PATH={BIN}:$PATH"
    return run("unshare", "--mount", "--pid", "--fork", "--mount-proc", "sh", "-ec", f"{setup}\n{script}")


def test_a_start_works_and_later_calls_find_the_daemon():
    done = on_read_only_home(f"""
        opcontrol --session-dir=oprofile_data --event={CLOCK} --separate=cpu --start
        opcontrol --stop
        opcontrol --start 2> resumed
        opcontrol --status > status
        {burner("work")}
        opcontrol --shutdown
        opcontrol --session-dir=oprofile_data --status""")
    assert "the settings were not saved" in done.stderr and "Read-only file system" in done.stderr
    assert Path("resumed").read_text() == "Profiler running.\n"
    status = Path("status").read_text()
    assert status.startswith("Daemon running") and f"Session-dir: {os.getcwd()}/oprofile_data" in status
    assert "Separate options: cpu" in status and f"Event 0: {CLOCK}" in status
    assert done.stdout.startswith("Daemon not running")
    assert counts(own_programs())["work"] > most_of(0.3)


def test_settings_alone_are_refused_with_the_cure():
    done = on_read_only_home("opcontrol --no-vmlinux || echo $?")
    assert done.stdout == "1\n" and "together with --start" in done.stderr


def test_two_daemons_are_not_guessed_between():
    done = on_read_only_home("""
        opcontrol --session-dir=one --start; opcontrol --session-dir=two --start
        opcontrol --shutdown || pgrep -c oprofiled""")
    assert done.stdout == "2\n" and "choose one with --session-dir" in done.stderr


@pytest.mark.parametrize("settings", ["--session-dir=home/s", "--session-dir=s --cpu=60000", "--session-dir=s --group=nosuch"])
def test_a_start_that_fails_leaves_nothing_running(settings):
    done = on_read_only_home(f"opcontrol {settings} --start || pgrep -c oprofiled || true")
    assert done.stdout == "0\n" and "Profiler running" not in done.stderr
