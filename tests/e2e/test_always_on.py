"""Time, bounds, faults and safety of a daemon that is left running."""
import itertools
import json
import os
import random
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from support import (BIN, CLOCK, NOBODY, PATIENCE, TOP, build, burned, burner, counts, counts_so_far, own_programs, parse_csv, profile, refused,
                     run, sh, shell_wait, start, wait_until)


@pytest.fixture
def load():
    busy = start(build("split.c", "load"), 600)
    yield
    busy.kill()
    busy.wait()


def total(*words):
    done = run("opreport", "--format=json", *words)
    assert "damaged" not in done.stderr and "missing" not in done.stderr
    return json.loads(done.stdout)["total_samples"]


def test_reports_by_time(daemon):
    early, late = burner("early", "one"), burner("late", "two")
    run("opcontrol", "--start", "--flush-interval=0.1")
    with open("followed", "w") as output:
        follower = start("opreport", "-l", "--follow", "--format=csv", stdout=output)
    wait_until(Path("followed").read_text)
    # A dump ends an interval, so no interval holds both a program and the middle.
    sh(f"{early}; {BIN}/opcontrol --dump; sleep 0.2")
    middle = f"@{time.time():.3f}"
    sh(f"sleep 0.2; {BIN}/opcontrol --dump; {late}; {BIN}/opcontrol --dump")
    wait_until(lambda: sum(int(row["samples"]) for row in parse_csv(Path("followed").read_text()) if row["symbol"] == "late") == counts(own_programs())["late"])
    follower.terminate()
    assert follower.wait(PATIENCE) == 0
    run("opcontrol", "--shutdown")
    assert {"early", "late"} & set(counts("--until", middle, own_programs())) == {"early"}
    assert {"early", "late"} & set(counts("--since", middle, own_programs())) == {"late"}
    assert counts("--interval=0.2s", own_programs()) == counts(own_programs()) == counts("--since=10m", own_programs())
    assert run("opreport", "--interval=0.2s").stdout.count("Time covered: ") >= 3
    refused("opreport", "--until=2001-01-01", saying=["--until"])


def test_top(daemon, load, work):
    run("opcontrol", "--start", "--flush-interval=0.2")
    tmux = ["tmux", "-S", work / "tmux"]
    run(*tmux, "new", "-d", f"{BIN}/opreport --top; touch ended")
    try:
        wait_until(lambda: re.search(r"^\d+ .* half$", run(*tmux, "capture-pane", "-p").stdout, re.M))
    finally:
        run(*tmux, "send-keys", "q")
    wait_until(Path("ended").exists)


def test_kill_at_any_point_also_during_merges(live, load):
    chance = random.Random(7)
    committed = 0
    for _ in range(200):
        # Without the kernel's symbols it starts at once. The small size keeps it merging.
        daemon = start("oprofiled", "--foreground", "--session-dir=oprofile_data", f"--events={CLOCK}", "--use-kallsyms=n",
                       "--image=./load", "--flush-interval=0.01", "--max-size=300K", stderr=subprocess.PIPE)
        try:
            assert b"started" in daemon.stderr.readline()
            if committed == 0:
                wait_until(counts_so_far)
            time.sleep(chance.uniform(0.03, 0.1))
            seen = total()
            time.sleep(chance.uniform(0, 0.045))
        finally:
            daemon.kill()
            daemon.communicate()
        assert committed <= seen <= (committed := total())
    assert len(os.listdir("oprofile_data/samples/current/segments")) < 20
    assert int(sh("du -s -B1 oprofile_data").split()[0]) <= 300 << 10


def test_a_full_disk(live):
    os.mkdir("disk")
    app = burner("work")
    script = f"""mount -t tmpfs -o size=2M none disk; PATH={BIN}:$PATH
        opcontrol --start --session-dir=disk --event={CLOCK} --flush-interval=0.1 --image={app}; trap 'opcontrol --shutdown' EXIT
        opcontrol --dump
        cat /dev/zero > disk/filler || {app}
        {shell_wait("opcontrol --status | grep 'No space left on device'")}
        opcontrol --dump || echo refused
        rm disk/filler; opcontrol --dump; opcontrol --status > after; cp -r disk oprofile_data"""
    text = run("unshare", "-m", "sh", "-ec", script).stdout
    assert "refused" in text and "No space" not in Path("after").read_text()
    assert total() >= counts()["work"] == burned(0.3)


# What a report may say that meets a new session, or the moment at which the old one is moved away.
BETWEEN_SESSIONS = "no samples|was reset or saved during the report"


def test_reset_and_save_during_reports(daemon):
    rounds = 10
    dropped, kept = burner("dropped", "one", seconds=0.05), burner("kept", "two", seconds=0.1)
    run("opcontrol", "--start", "--flush-interval=0.02", f"--image={dropped},{kept}")
    # The first round waits until a report has shown samples. In the others, reports come as they may.
    one_round = f"{dropped}; {BIN}/opcontrol --reset; {kept}; {shell_wait('[ -e reported ]')}; {BIN}/opcontrol --save=s$i"
    churn = start("sh", "-ec", f"for i in $(seq {rounds}); do {one_round}; done")
    reports = []
    while churn.poll() is None:
        reports.append(run("opreport", "-l", status=None))
        if reports[-1].returncode == 0 and " kept\n" in reports[-1].stdout:
            Path("reported").touch()
    assert churn.returncode == 0
    for report in reports:
        came_between = report.returncode == 1 and re.search(BETWEEN_SESSIONS, report.stderr)
        assert (report.returncode == 0 or came_between) and "damaged" not in report.stderr, report.stderr
    for number in range(1, rounds + 1):
        saved = counts(f"session:s{number}")
        assert saved["kept"] > 50 and saved["dropped"] == 0


@pytest.mark.parametrize("words", [["opreport", "-l"], ["opreport", "--since=2001-01-01", "--until=2001-01-02"], ["oparchive", "-o", "case.opz"]], ids=" ".join)
def test_a_session_may_be_moved_away_at_any_step_of_a_report(daemon, words):
    program = burner("program", "work", seconds=0.1)
    run("opcontrol", "--start", f"--image={program}")
    run(program)
    run("opcontrol", "--dump")
    current = Path("oprofile_data/samples/current").resolve()
    undisturbed = run(*words, status=None)
    outcomes = set()
    for first_to_fail in itertools.count(1):
        Path("case.opz").unlink(missing_ok=True)
        fault = f"inject=openat:error=ENOENT:when={first_to_fail}+"
        done = run("strace", "-o", "calls", "-P", current, "-e", "trace=openat", "-e", fault, *words, status=None)
        if "INJECTED" not in Path("calls").read_text():
            break
        is_as_usual = (done.returncode, done.stdout) == (undisturbed.returncode, undisturbed.stdout) and "cannot" not in done.stderr
        was_moved = done.returncode == 1 and re.search(BETWEEN_SESSIONS, done.stderr)
        assert is_as_usual or was_moved, done.stderr
        outcomes.add(done.stderr)
    assert any("was reset or saved during the report" in text for text in outcomes)


def test_an_idle_machine_writes_next_to_nothing(daemon):
    """An interval is idle below 1% of one CPU, which here is 10 samples."""
    under, over = burner("under", "under", "-static", seconds=0.005), burner("over", "over", "-static", seconds=0.015)
    run("opcontrol", "--start", f"--event={CLOCK}:0:0:1", "--flush-interval=1", f"--image={under},{over}")
    run("opcontrol", "--dump")
    manifest = Path("oprofile_data/samples/current/manifest")
    written = manifest.stat().st_mtime_ns
    sh(f"{under}; sleep 1.3")
    assert manifest.stat().st_mtime_ns == written

    # No interval holds more than one run's worth of this load.
    sh(f"for i in $(seq {PATIENCE}); do {over}; sleep 1.1; if {BIN}/opreport; then exit 0; fi; done; exit 1")
    assert counts()["under"] > 0 and counts()["over"] > 0


# Asks the daemon behind the named socket to shut down, and prints the answer. It fails if it cannot connect.
KNOCK = """import socket, sys
link = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
link.connect(b"\\0" + sys.argv[1].encode())
try:
    link.send(b"shutdown")
    print(link.recv(9).decode() or "closed")
except (BrokenPipeError, ConnectionResetError):
    print("closed")
"""


def test_only_root_commands_and_only_the_group_reads(daemon):
    for name in ("opreport", "opcontrol"):
        shutil.copy(BIN / name, f"my-{name}")
    run("opcontrol", "--start")
    refused(*NOBODY, "./my-opreport", saying=["--group"])
    refused(*NOBODY, "./my-opcontrol", "--shutdown", saying=["root"])
    knock = ["/usr/bin/python3", "-c", KNOCK, Path("oprofile_data/control").read_text()]
    assert run(*NOBODY, *knock).stdout == "closed\n"
    assert run("opcontrol", "--status").stdout.startswith("Daemon running")
    assert run(*knock).stdout == ".\n", "the same knock works for root"
    wait_until(lambda: "not running" in run("opcontrol", "--status", status=None).stdout)

    sh(f"{BIN}/opcontrol --start --group=nogroup; {burner('work', seconds=0.1)}; {BIN}/opcontrol --shutdown")
    report = run(*NOBODY, "./my-opreport", "-l", own_programs()).stdout
    assert " work\n" in report and report == run("opreport", "-l", own_programs()).stdout


def plant_link(name, target):
    sh(f"mkdir -p victim oprofile_data/{os.path.dirname(name)}; echo precious > victim/file")
    link = Path("oprofile_data", name)
    link.symlink_to(Path(target).absolute())
    return link


def assert_victim_unharmed():
    assert os.listdir("victim") == ["file"] and Path("victim/file").read_text() == "precious\n"


@pytest.mark.parametrize("name, target, reset_status", [
    ("lock", "victim/file", 0), ("samples", "victim", 1), ("samples/oprofiled.log", "victim/file", 0), ("samples/current", "victim", 1),
    ("samples/current/manifest", "victim/file", 0), ("samples/current/saved", "victim", 0), ("samples/current/segments/1", "victim", 0)])
def test_planted_links_are_refused(daemon, name, target, reset_status):
    link = plant_link(name, target)
    refused("opcontrol", "--start", saying=[str(link), " link"])
    run("opcontrol", "--reset", status=reset_status)
    assert_victim_unharmed()


@pytest.mark.parametrize("name", ["control", "samples/current/manifest.new"])
def test_planted_links_are_replaced(daemon, name):
    link = plant_link(name, "victim/file")
    run("opcontrol", "--start")
    run("opcontrol", "--dump")
    assert not link.is_symlink()
    run("opcontrol", "--reset")
    run("opcontrol", "--shutdown")
    assert_victim_unharmed()


def test_significant_differences(live):
    for name, flags, first in (("a", "-O2", 50), ("b", "-O1", 50), ("c", "-O1", 100)):
        profile("-d", name, build("split.c", "app", flags), 0.5, first)
    compare = ["opreport", "-l", "-x", "--significant", "--fail-above=5", "{", "archive:a", "}"]
    assert "half" not in run(*compare, "{", "archive:b", "}").stdout
    assert "half rose by 1" in run(*compare, "{", "archive:c", "}", status=1).stderr
    assert '"terms":"archive:a"' in run("opreport", "--format=html", "{", "archive:a", "}", "{", "archive:c", "}").stdout


def test_a_stored_session_and_settings_of_format_1():
    shutil.copytree(TOP / "tests/fixtures/format-1", ".", dirs_exist_ok=True)
    assert run("opreport", "--format=folded", "--session-dir=.").stdout == Path("expected.folded").read_text()
    os.mkdir(".oprofile")
    shutil.copy("daemonrc", ".oprofile")
    assert run("opcontrol", "--status").stdout == Path("expected.status").read_text()


def test_stored_settings_of_format_2():
    os.mkdir(".oprofile")
    shutil.copy(TOP / "tests/fixtures/format-2/daemonrc", ".oprofile")
    assert run("opcontrol", "--status").stdout == (TOP / "tests/fixtures/format-2/expected.status").read_text()


@pytest.mark.parametrize("name", ["intervals", "images/0-*"])
def test_reports_by_period_name_damage_and_end(name):
    shutil.copytree(TOP / "tests/fixtures/format-1", "oprofile_data")
    os.truncate(next(Path("oprofile_data/samples/current/segments/1").glob(name)), 100)
    for words in (["--interval=1s"], ["--follow", "--until=now"]):
        assert "cut short" in run("opreport", *words, status=None).stderr
