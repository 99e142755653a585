"""Time, bounds, faults and safety of a daemon that is left running."""
import json
import os
import random
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import (BIN, CLOCK, NOBODY, TOP, build, burner, counts, parse_csv, profile, refused, run, sh, start, wait_until)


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
    sh(f"{early}; sleep 0.3")
    middle = f"@{time.time():.3f}"
    sh(f"sleep 0.3; {late}")
    run("opcontrol", "--dump")
    wait_until(lambda: sum(int(row["samples"]) for row in parse_csv(Path("followed").read_text()) if row["symbol"] == "late") == counts()["late"])
    follower.terminate()
    assert follower.wait(10) == 0
    run("opcontrol", "--shutdown")
    assert {"early", "late"} & set(counts("--until", middle)) == {"early"}
    assert {"early", "late"} & set(counts("--since", middle)) == {"late"}
    assert counts("--interval=0.2s") == counts() == counts("--since=10m")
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
        daemon = start("oprofiled", "--foreground", "--session-dir=oprofile_data", f"--events={CLOCK}", "--use-kallsyms=n", "--image=load",
                       "--flush-interval=0.01", "--max-size=300K", stderr=subprocess.PIPE)
        assert b"started" in daemon.stderr.readline()
        time.sleep(chance.uniform(0.15, 0.2) if committed == 0 else chance.uniform(0.03, 0.1))
        seen = total()
        time.sleep(chance.uniform(0, 0.045))
        daemon.kill()
        daemon.communicate()
        assert committed <= seen <= (committed := total())
    assert len(os.listdir("oprofile_data/samples/current/segments")) < 20
    assert int(sh("du -s -B1 oprofile_data").split()[0]) <= 300 << 10


def test_a_full_disk(live, load):
    os.mkdir("disk")
    script = f"""mount -t tmpfs -o size=2M none disk; PATH={BIN}:$PATH
        opcontrol --start --session-dir=disk --event={CLOCK} --flush-interval=0.1 --image=load; trap 'opcontrol --shutdown' EXIT
        cat /dev/zero > disk/filler || sleep 1
        opcontrol --status; opcontrol --dump || echo refused
        rm disk/filler; opcontrol --dump; opcontrol --status > after; cp -r disk oprofile_data"""
    text = run("unshare", "-m", "sh", "-ec", script).stdout
    assert "No space left on device" in text and "refused" in text and "No space" not in Path("after").read_text()
    assert total() > 900


def test_reset_and_save_during_reports(daemon, load):
    run("opcontrol", "--start", "--flush-interval=0.02")
    churn = start("sh", "-ec", f"for i in $(seq 20); do sleep 0.1; {BIN}/opcontrol --reset; sleep 0.1; {BIN}/opcontrol --save=s$i; done")
    while churn.poll() is None:
        done = run("opreport", "-l", status=None)
        assert done.returncode in (0, 1) and "damaged" not in done.stderr, done.stderr
    assert churn.returncode == 0


def test_an_idle_machine_writes_next_to_nothing(daemon):
    run("opcontrol", "--start", "--flush-interval=0.05", "--image=/nothing")
    time.sleep(0.5)
    manifest = Path("oprofile_data/samples/current/manifest")
    before = manifest.stat().st_mtime_ns
    time.sleep(1)
    assert manifest.stat().st_mtime_ns == before


def test_only_root_commands_and_only_the_group_reads(daemon, load):
    for name in ("opreport", "opcontrol"):
        shutil.copy(BIN / name, f"my-{name}")
    run("opcontrol", "--start")
    refused(*NOBODY, "./my-opreport", saying=["--group"])
    refused(*NOBODY, "./my-opcontrol", "--shutdown", saying=["root"])
    knock = f"import socket; s = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET); s.connect('\\0{Path('oprofile_data/control').read_text()}'); s.send(b'shutdown'); s.recv(9)"
    run(*NOBODY, "/usr/bin/python3", "-c", knock, status=None)
    assert run("opcontrol", "--status").stdout.startswith("Daemon running")
    sh(f"{BIN}/opcontrol --shutdown; {BIN}/opcontrol --start --group=nogroup; sleep 0.2; {BIN}/opcontrol --dump")
    assert run(*NOBODY, "./my-opreport", "-l", "load").stdout == run("opreport", "-l", "load").stdout


@pytest.mark.parametrize("name", ["lock", "control", "samples", "samples/oprofiled.log", "samples/current", "samples/current/manifest.new",
                                  "samples/current/manifest", "samples/current/saved", "samples/current/segments/1"])
def test_planted_links_are_not_followed(daemon, work, name):
    sh(f"mkdir -p victim oprofile_data/{os.path.dirname(name)}; echo precious > victim/file")
    os.symlink(work / ("victim" if name.split("/")[-1] in ("samples", "current", "saved", "1") else "victim/file"), f"oprofile_data/{name}")
    for action in ("--start", "--dump", "--reset", "--shutdown"):
        run("opcontrol", action, status=None)
    assert os.listdir("victim") == ["file"] and Path("victim/file").read_text() == "precious\n"


def test_significant_differences(live):
    for name, flags, first in (("a", "-O2", 50), ("b", "-O1", 50), ("c", "-O1", 100)):
        profile("-d", name, build("split.c", "app", flags), 0.5, first)
    compare = ["opreport", "-l", "--significant", "--fail-above=5", "{", "archive:a", "}"]
    assert "half" not in run(*compare, "{", "archive:b", "}").stdout
    assert "half rose by 1" in run(*compare, "{", "archive:c", "}", status=1).stderr
    assert '"baseline":[' in run("opreport", "--format=html", "{", "archive:a", "}", "{", "archive:c", "}").stdout


def test_a_stored_session_and_settings_of_format_1():
    shutil.copytree(TOP / "tests/fixtures/format-1", ".", dirs_exist_ok=True)
    assert run("opreport", "--format=folded", "--session-dir=.").stdout == Path("expected.folded").read_text()
    os.mkdir(".oprofile")
    shutil.copy("daemonrc", ".oprofile")
    assert run("opcontrol", "--status").stdout == Path("expected.status").read_text()


@pytest.mark.parametrize("name", ["intervals", "images/0-*"])
def test_reports_by_period_name_damage_and_end(name):
    shutil.copytree(TOP / "tests/fixtures/format-1", "oprofile_data")
    os.truncate(next(Path("oprofile_data/samples/current/segments/1").glob(name)), 100)
    for words in (["--interval=1s"], ["--follow", "--until=now"]):
        assert "cut short" in run("opreport", *words, status=None).stderr
