"""operf --host, with a stand-in for ssh that runs the board's side on this machine. tests/board has real boards."""
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import CLOCK, assert_split, build, burned, burner, command, counts, counts_so_far, most_of, refused, run, shares, start, wait_until

# As with the real one, the far side is in another session, and learns of a dropped link only by the end of its input.
# Two `cat`s are the link. The file `down` keeps ssh from connecting.
SSH = """#!/bin/bash
cd "$(dirname "$0")/.." || exit
printf '%s\\0' "$@" > ssh-arguments
[ ! -e down ] || { echo "ssh: No route to host" >&2; exit 255; }
link() { echo "$BASHPID" >> link-pids; exec cat; }
exec 4<&0
exec 3< <(link <&4) 4<&-
board() { cd board/home && printf 'Welcome, and no line end' && TMPDIR=$PWD/../tmp exec setsid sh -c "${*: -1}"; }
board "$@" <&3 2> /dev/null | link
"""
HOST = ["operf", "--host=root@board"]
RECORD = [*HOST, "-e", CLOCK]
LASTING = """#include <signal.h>
#include <stdio.h>
#include <unistd.h>
KEEP void work(void) { BURN(0.3); }
int main(int argc, char** argv) {
    if (argc > 1) signal(SIGHUP, SIG_IGN);
    work();
    printf("%d\\n", getpid());
    fflush(stdout);
    pause();
}
"""


@pytest.fixture(autouse=True)
def board(live, work, monkeypatch):
    for folder in ("board/home", "board/tmp", "path"):
        Path(folder).mkdir(parents=True)
    Path("path/ssh").write_text(SSH)
    Path("path/ssh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{work}/path:{os.environ['PATH']}")
    yield
    wait_until(lambda: not collectors())


def collectors():
    """The processes that run the board's copy of operf."""
    return run("pgrep", "-f", f"^{os.getcwd()}/board/.*/operf", status=None).stdout.split()


def left_on_board():
    return sorted(path.name.partition("-")[0] for path in Path("board/tmp").glob("*/*"))


def signal_link(number):
    """The one half may have ended with the other."""
    run("kill", f"-{int(number)}", *Path("link-pids").read_text().split()[-2:], status=None)


def start_lasting_job(*flags, ignores_hangup=False):
    """Returns operf, and the job's pid, once the job has done its work."""
    build(LASTING, "board/home/app")
    host = start(*RECORD, *flags, "./app", *["ignore"] * ignores_hangup, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                 stderr=subprocess.PIPE, text=True, start_new_session=True)
    return host, int(host.stdout.readline())


def test_one_command_leaves_a_session_that_stands_alone():
    build("split.c", "board/home/test")
    first = run(*RECORD, "-g", "./test", "0.6")
    assert "putting the collector" in first.stderr and f"samples in {os.getcwd()}/oprofile_data" in first.stderr
    assert left_on_board() == ["collector"]
    second = run(*RECORD, "./test", "0.2")
    assert "putting the collector" not in second.stderr and "fetching" not in second.stderr
    shutil.rmtree("board/home")
    assert_split(shares("session:previous", "test"), within=5)
    assert "the hottest line" in run("opannotate", "--source").stdout


def test_arguments_input_output_and_status_are_the_jobs_own():
    words = ["", " two  words ", "'\"\\", "$(touch made) `x` ; * ~ $HOME", "line\nbreak\r", "--wall=y", "-g", "--", "\udcff\u00e9", "x" * 100_000]
    script = 'printf "%s\\0" "$@"; cat; echo trouble >&2; exit 42'
    data = bytes(range(256)) * 4000
    done = subprocess.run(command(*HOST, "sh", "-c", script, "sh") + words, input=data, capture_output=True)
    assert done.returncode == 42 and b"trouble\n" in done.stderr
    assert done.stdout == b"".join(os.fsencode(word) + b"\0" for word in words) + data
    assert os.listdir("board/home") == []

    *flags, script = Path("ssh-arguments").read_text().split("\0")[:-1]
    assert flags == ["-T", "root@board"]
    # POSIX's test has no -O, and busybox's and dash's do.
    run("shellcheck", "--shell=sh", "--exclude=SC3067", "-", input=script.removeprefix("sh -c '").removesuffix("'"))


def test_a_command_that_cannot_run_leaves_the_old_session():
    run(*RECORD, "--label=note=it's; $here", burner("work"))
    assert "cannot run ./missing" in run(*RECORD, "./missing", status=127).stderr
    run(*RECORD, "sh", "-c", "kill -SEGV $$", status=128 + signal.SIGSEGV)
    assert counts("session:previous", "label:note=it's; $here")["work"] == burned(0.3)
    assert left_on_board() == ["collector"]


def test_a_program_for_another_machine_is_refused():
    run(*RECORD, burner("kept", seconds=0.1))
    done = run(*RECORD, build("split.c", "foreign", compiler="aarch64-linux-gnu-gcc"), status=1)
    assert "cross compiler" in done.stderr and counts()["kept"] > 0
    wait_until(lambda: left_on_board() == ["collector"])
    run(*RECORD, "true")


def test_a_sysroot_with_another_build_is_told(work):
    burner("real", "board/home/app", seconds=0.1)
    Path(f"sysroot{work}/board/home").mkdir(parents=True)
    burner("stale", f"sysroot{work}/board/home/app")
    assert "other builds than the board of app" in run(*RECORD, "--root=sysroot", work / "board/home/app").stderr
    assert counts()["real"] > 0


def test_files_are_copied_and_appending_adds_up():
    Path("data").mkdir()
    Path("data/in.txt").write_text("payload")
    burner("work", "data/app")
    for _ in range(2):
        done = run(*RECORD, "--append", "--copy=data/in.txt", "--copy", os.path.abspath("data/app"), "sh", "-c", "./app; cat data/in.txt")
        assert done.stdout == "payload"
    os.remove("data/app")
    assert counts()["work"] == burned(0.6)


def test_a_sysroot_and_a_folder_are_remembered(work):
    on_board = work / "board/home/app"
    for unstripped, flag in ((f"sysroot{on_board}", "--root=sysroot"), ("built/app", "--image-path=built")):
        Path(unstripped).parent.mkdir(parents=True)
        burner("work", unstripped, f"-DBUILD={len(unstripped)}", seconds=0.1)
        run("strip", unstripped, "-o", on_board)
        run(*RECORD, "--root=none", flag, "./app")
        run(*RECORD, "./app")
        assert counts()["work"] > most_of(0.1) and counts("session:previous")["work"] > most_of(0.1)
    run("oparchive", "-o", "case.opz")
    assert "places" not in run("tar", "-tf", "case.opz").stdout
    os.rename("built", "moved")
    assert counts("archive:case.opz")["work"] > most_of(0.1)
    assert "which is not a folder now" in run("opreport", "-l").stderr


def test_ctrl_c_ends_the_job_and_keeps_its_samples():
    host, _ = start_lasting_job()
    os.killpg(host.pid, signal.SIGINT)
    assert host.wait() == 128 + signal.SIGINT
    assert counts()["work"] == burned(0.3)
    assert left_on_board() == ["collector"]


def test_ctrl_c_or_a_duration_ends_a_recording_of_the_system():
    run(*RECORD, "-s", "--duration=0.2")
    with start(*RECORD, "-s", stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, start_new_session=True) as host:
        assert "press Ctrl-C" in host.stderr.readline()
        run(burner("work"))
        os.killpg(host.pid, signal.SIGINT)
        assert host.wait() == 0
    assert counts()["work"] == burned(0.3)
    assert Path("oprofile_data/samples/current/manifest").stat().st_mode & 0o077 == 0


def test_after_a_dropped_link_it_connects_again_for_the_rest():
    host, job = start_lasting_job(ignores_hangup=True)
    signal_link(signal.SIGKILL)
    try:
        assert host.wait() == 255 and "has dropped" in host.stderr.read()
        wait_until(lambda: not collectors())
    finally:
        os.kill(job, signal.SIGKILL)
    assert counts()["work"] == burned(0.3)
    assert left_on_board() == ["collector"]


@pytest.mark.parametrize("later", [["--fetch"], ["true"]])
def test_while_the_link_is_down_what_was_committed_is_here_and_the_rest_waits(later):
    host, job = start_lasting_job("--flush-interval=0.1")
    wait_until(lambda: counts_so_far().total() > most_of(0.3))
    Path("down").touch()
    signal_link(signal.SIGKILL)
    assert host.wait() == 255 and "--fetch" in host.stderr.read()
    wait_until(lambda: not collectors() and not Path(f"/proc/{job}/exe").exists())
    assert left_on_board() == ["collector", "run"]
    refused("operf", "--host=root@other", "true", saying=["still wait on root@board"])

    os.remove("down")
    run(*HOST, *later)
    assert counts(*["session:previous"] * (later == ["true"]))["work"] == burned(0.3)
    assert left_on_board() == ["collector"]
    refused(*HOST, "--fetch", saying=["has no samples that wait"])


def test_both_ends_notice_a_link_that_has_gone_silent():
    host, _ = start_lasting_job("--link-timeout=4")
    link = Path("link-pids").read_text().split()
    Path("down").touch()
    signal_link(signal.SIGSTOP)
    try:
        assert host.wait() == 255
        wait_until(lambda: not collectors())
    finally:
        run("kill", "-KILL", *link, status=None)
    os.remove("down")
    run(*HOST, "--fetch")
    assert counts()["work"] == burned(0.3)


def test_a_killed_host_leaves_no_collector():
    host, _ = start_lasting_job()
    host.kill()
    host.wait()
    wait_until(lambda: not collectors())
    run(*HOST, "--fetch")
    assert counts()["work"] == burned(0.3)


def test_a_reader_that_leaves_ends_the_job_as_a_pipe_would():
    with start(*RECORD, "yes", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as host:
        assert host.stdout.readline() == b"y\n"
        host.stdout.close()
        assert host.wait() == 128 + signal.SIGPIPE


def test_a_slow_reader_is_no_dropped_link():
    with start(*RECORD, "--link-timeout=4", "head", "-c", "200000", "/dev/zero", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as host:
        time.sleep(5)
        assert len(host.stdout.read()) == 200_000 and host.wait() == 0


def test_what_stands_in_the_way_is_named():
    refused("operf", "--host=-oProxyCommand=x", "true", status=2, saying=["give USER@BOARD"])
    refused("operf", "--root=.", "true", status=2, saying=["need --host"])
    refused(*HOST, "--root=missing", "true", saying=["--root: missing is not a folder"])
    refused(*HOST, "--copy=missing", "true", saying=["--copy: cannot read missing"])
    refused(*HOST, "--ssh=no-such-ssh -p 2", "true", saying=["cannot run no-such-ssh"])
    assert "does not run on root@board" in run(*HOST, "--collector=/bin/false", "true", status=1).stderr
    assert "as this version's collector would" in run(*HOST, "--collector=/bin/true", "true", status=1).stderr
    Path("path/uname").write_text("#!/bin/sh\necho mips")
    Path("path/uname").chmod(0o755)
    refused(*HOST, "true", saying=["no collector for the board, which is mips", "--collector"])
    Path("down").touch()
    assert "check that 'ssh root@board true' works" in run(*HOST, "true", status=255).stderr
