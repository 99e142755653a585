"""doc/boards.md's one command, and doc/flash.md, on boards with dropbear."""
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from fleet_servers import Server, forward, self_signed, serving
from networked_board import networked_board
from support import BIN, TOP, build, counts, run, stacks, start, wait_until

OPCONTROL = "opcontrol --session-dir=/data/profile"


@pytest.fixture(scope="module")
def board(arch, tmp_path_factory):
    with networked_board(arch, tmp_path_factory.mktemp("ssh")) as booted:
        yield booted


@pytest.fixture
def workstation(board, triple, driver, tmp_path, monkeypatch):
    """A home folder with ./test and the driver, in which plain `ssh` reaches the board."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path}/path:{BIN}:{os.environ['PATH']}")
    Path("path").mkdir()
    Path("path/ssh").write_text(f'#!/bin/sh\necho $$ > {tmp_path}/ssh-pid\nexec /usr/bin/ssh -F {board.folder}/config "$@"\n')
    Path("path/ssh").chmod(0o755)
    shutil.copytree(driver, "driver")
    Path("sysroot/lib").mkdir(parents=True)
    build("board_test.c", "test", compiler=f"{triple}-gcc")


def commands_under(page, heading):
    section = re.search(rf"^## {heading}\n.*?(?=^## |\Z)", (TOP / "doc" / page).read_text(), re.M | re.S)[0]
    return [line.partition(" #")[0].replace("mydriver", "hotmod") for line in re.findall(r"^    (\S.*)", section, re.M)]


def left_on(board):
    """Collectors, and folders of runs."""
    return board.sh("pidof operf || true; ls /tmp/opsuite-0 | grep -v ^collector- || true").split()


def test_the_pages_commands_lead_to_a_program_and_a_driver_annotated(board, workstation):
    assert board.sh("touch /root/file 2> /dev/null || echo read-only; which scp sftp-server || true") == "read-only\n"
    page = commands_under("boards.md", "The one command") + commands_under("boards.md", "One small file")
    text = "".join(run("bash", "-ec", line.replace("--duration=10", "--duration=0.5")).stdout for line in page)
    assert re.search(r"^\d{2,} +[\d.]+ +(test +)*own_work$", text, re.M)
    assert re.search(r"^ +\d{2,} +[\d.]+ :.*the program's hot line", text, re.M)
    assert len(re.findall(r'file : "/driver/alpha.c"', text)) == 2, "from the session, and from the bundle"
    assert re.search(r"^ +\d+ +[\d.]+ :\s+(x = x \* 33 \+ n|while \(n--\))", text, re.M)
    assert counts("archive:case.opz", "-p", "driver", "hotmod") == counts("hotmod")
    assert left_on(board) == []


def start_waiting_job(*words):
    host = start("operf", "--host=root@board", "-e", "cpu-clock:2003000", "-g", "./test", *words, stdin=subprocess.DEVNULL,
                 stdout=subprocess.PIPE, text=True, start_new_session=True)
    assert [host.stdout.readline() for _ in words] == [word + "\n" for word in words]
    return host


def test_ctrl_c_and_a_dropped_link_lose_nothing(board, workstation):
    host = start_waiting_job("", " it's \"a\" $test; `x` * \\", "--wall")
    os.killpg(host.pid, signal.SIGINT)
    assert host.wait() == 128 + signal.SIGINT
    assert left_on(board) == []
    # The board's libc is fetched, and names the frames below main.
    assert sum(count for stack, count in stacks().items() if re.search("__libc_start_main.*;main;own_work", stack)) > 50
    run("oparchive", "--no-binaries", "-o", "case.opz")
    assert Path("case.opz").stat().st_size < 8000

    host = start_waiting_job("ready")
    os.kill(int(Path("ssh-pid").read_text()), signal.SIGKILL)
    assert host.wait() == 255
    assert counts()["own_work"] > 50
    wait_until(lambda: left_on(board) == [])


def test_the_field_preset_spares_the_disk_and_keeps_a_flight_record(board, arch, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    board.install(*(TOP / f"build/{arch}/bin" / name for name in ("oprofiled", "opcontrol", "oparchive")))
    starting, snapshot = (commands_under("flash.md", heading) for heading in ("The field preset", "The flight recorder"))
    board.sh(f"{starting[0]}; sync")
    pid = board.sh("cat /data/profile/lock").strip()
    wait_until(lambda: not board.sh(f"grep -l '^State:.R' /proc/{pid}/task/*/status || true"))  # it has read kallsyms

    before, wake_ups, began = board.disk_totals(), board.wake_ups(pid), time.monotonic()
    time.sleep(4)
    assert board.wake_ups(pid) - wake_ups < 10 * (time.monotonic() - began), "without the preset it is 25 a second"
    board.sh("timeout 2 sh -c 'while :; do :; done' || true")
    board.sh(snapshot[0].replace("/data/crash", "/tmp/crash"))
    assert board.disk_totals() == before

    board.sh(f"{OPCONTROL} --dump; sync")
    before = board.disk_totals()
    board.sh(f"{OPCONTROL} --dump")
    written = board.disk_totals().since(before)
    assert 0 < written.kilobytes < 200 and written.flushes <= 6
    board.sh(f"oparchive --session-dir=/data/profile --no-binaries -o /tmp/all.opz; {OPCONTROL} --shutdown")
    for name in ("crash.opz", "all.opz"):
        board.fetch(f"/tmp/{name}", Path(name))
    recent, stored = (counts(f"archive:{name}", by="image")["busybox"] for name in ("crash.opz", "all.opz"))
    assert 5 < recent <= stored


def test_a_bare_board_pushes_over_tls(board, arch, workstation, tmp_path):
    board.install(*(TOP / f"build/{arch}/bin" / name for name in ("oppush", "operf")))
    with Server(tmp_path / "server") as server, serving(lambda request: forward(request, server), self_signed(tmp_path)) as port:
        run(*board.ssh[:-1], "-O", "forward", "-R", f"8443:127.0.0.1:{port}", "board")
        board.sh("cat > /tmp/ca.pem; date -s @" + str(int(time.time()) + 60), Path("ca.pem").read_bytes())
        board.sh("operf -g -d /tmp/pushed --label=firmware=1 dd if=/dev/urandom of=/dev/null bs=1M count=2")
        push = "oppush --session-dir=/tmp/pushed --state-dir=/tmp/state --clickhouse=https://127.0.0.1:8443/fleet"
        assert "cannot trust" in board.sh(f"{push} 2>&1 || true")
        assert "nothing is new" in board.sh(f"{push} --ca-file=/tmp/ca.pem; {push} --ca-file=/tmp/ca.pem 2>&1")
        Path("pushed.tar").write_bytes(board.sh("tar -C /tmp -c pushed").encode(errors="surrogateescape"))
        run("tar", "-xf", "pushed.tar")
        assert stacks("-p", "pushed", f"fleet:{server.origin}/fleet") == stacks("archive:pushed")
