"""The session folder's lock, what may be deleted in it, and its removal under a running collector."""
import fcntl
import os
import signal
import subprocess
from pathlib import Path

import pytest
from support import CLOCK, PATIENCE, build, burner, counts, most_of, refused, run, sh, shell_wait, start, wait_until

OPERF = ["operf", "-e", f"{CLOCK}:0:0:1"]
# No commit comes by itself, so none gets in the way of a removal.
START = ["opcontrol", "--start", "--use-kallsyms=n", "--flush-interval=3600"]

MAP_LOCK = """#include <fcntl.h>
#include <sys/mman.h>
int main(void) { return mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, open("oprofile_data/lock", O_RDONLY), 0) == MAP_FAILED; }
"""

# Opens and closes the lock file in the collector, whenever that syncs a file.
CLOSE_LOCK = """#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
int fdatasync(int fd) { close(open(getenv("LOCK_FILE"), O_RDONLY)); return fsync(fd); }
"""


def remove_all_of(path, daemon_pid):
    """The daemon is stopped meanwhile, since it may be adding files."""
    os.kill(daemon_pid, signal.SIGSTOP)
    try:
        sh(shell_wait(f"rm -r {path}"))
    finally:
        os.kill(daemon_pid, signal.SIGCONT)


def test_the_lock_outlasts_other_descriptors_of_its_file(daemon, work):
    library = build(CLOSE_LOCK, "close_lock.so", "-shared", "-fPIC")
    run(*START, env={**os.environ, "LD_PRELOAD": str(work / library), "LOCK_FILE": str(work / "oprofile_data/lock"),
                     "ASAN_OPTIONS": "verify_asan_link_order=0"})
    run(build(MAP_LOCK))
    run("opcontrol", "--dump")
    with open("oprofile_data/lock", "r+") as lock, pytest.raises(BlockingIOError):
        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # as the first release does
    refused(*OPERF, "--append", "true", saying=["in use", f"pid {daemon()};"])
    assert run("opcontrol", "--status").stdout.startswith(f"Daemon running: pid {daemon()}\n")


def test_the_lock_of_the_first_release_is_respected(live):
    os.mkdir("oprofile_data")
    with open("oprofile_data/lock", "w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        print(os.getpid(), file=lock, flush=True)
        refused(*OPERF, "true", saying=["in use", f"pid {os.getpid()};"])
        refused("opcontrol", "--session-dir=oprofile_data", "--dump", saying=[f"process {os.getpid()},"])


def test_the_command_does_not_inherit_the_lock(live):
    operf = start(*OPERF, "sh", "-c", f"touch running; {shell_wait('[ -e over ]')}")
    try:
        wait_until(Path("running").exists)
        operf.kill()
        operf.wait()
        run(*OPERF, "true")
    finally:
        Path("over").touch()


@pytest.mark.parametrize("name, words", [
    ("samples/previous/notes", [*OPERF, "touch", "ran"]), ("samples/.trash/notes", [*OPERF, "touch", "ran"]), ("lock", [*OPERF, "touch", "ran"]),
    ("control", ["opcontrol", "--start", "--session-dir=oprofile_data"])])
def test_other_peoples_files_are_not_deleted(live, name, words):
    run(*OPERF, "true")
    precious = Path("oprofile_data", name)
    precious.parent.mkdir(exist_ok=True)
    precious.write_text("precious words\n")
    refused(*words, saying=["is not a", "move it away"])
    assert precious.read_text() == "precious words\n" and not Path("ran").exists()


@pytest.mark.parametrize("words", [[*OPERF, "-d", ".", "true"], [*OPERF, "-d", ".", "--append", "true"], ["opcontrol", "--session-dir=.", "--reset"],
                                   ["opcontrol", "--session-dir=.", "--save=other"], ["oprofiled", "--session-dir=."]])
def test_a_current_that_is_no_session_is_left_alone(live, words):
    sh("mkdir -p samples/current; echo precious > samples/current/notes")
    refused(*words, saying=["samples/current is not a session"])
    assert sh("find samples -mindepth 1") == "samples/current\nsamples/current/notes\n"


@pytest.mark.parametrize("name", ["", "samples", "samples/current", "samples/current/saved", "lock", "control", "samples/oprofiled.log"])
def test_the_daemon_makes_a_removed_part_again(daemon, name):
    app = burner("work", seconds=0.1)
    run(*START, f"--image={app}")
    pid = daemon()
    run(app)
    run("opcontrol", "--dump")
    remove_all_of(f"oprofile_data/{name}", pid)
    run(app)
    run("opcontrol", "--dump")
    assert daemon() == pid and Path("oprofile_data/control").read_text()
    os.remove(app)  # so the names must come from a saved copy
    assert counts()["work"] > most_of(0.1)
    run("opcontrol", "--shutdown")
    assert "samples so far" in Path("oprofile_data/samples/oprofiled.log").read_text()


def test_every_command_finds_the_daemon_right_after_a_removal(daemon):
    def remove_folder():
        run("opcontrol", "--dump")
        remove_all_of("oprofile_data", pid)

    run(*START, "--image=/nothing")
    pid = daemon()
    remove_folder()
    assert run("opcontrol", "--status").stdout.startswith(f"Daemon running: pid {pid}\n")
    remove_folder()
    assert "Daemon started" not in run("opcontrol", "--start").stderr
    for second_collector in (["oprofiled", "--session-dir=oprofile_data/"], [*OPERF, "true"]):
        remove_folder()
        refused(*second_collector, saying=["in use", f"pid {pid};"])
    remove_folder()
    assert "Killing daemon" in run("opcontrol", "--shutdown").stderr
    assert run("opcontrol", "--status").stdout.startswith("Daemon not running")


def test_a_renamed_folder_keeps_its_samples_and_a_new_one_comes_unasked(daemon):
    early, late = burner("early", "one", seconds=0.1), burner("late", "two", seconds=0.1)
    run(*START, f"--image={early},{late}")
    run(early)
    run("opcontrol", "--dump")
    os.rename("oprofile_data", "old")
    wait_until(Path("oprofile_data/control").exists)
    run(late)
    run("opcontrol", "--dump")
    assert {"early", "late"} & set(counts("--session-dir=old")) == {"early"}
    assert {"early", "late"} & set(counts()) == {"late"}
    run(*OPERF, "-d", "old", "true")


def test_a_link_in_place_of_the_folder_is_not_followed(daemon, work):
    app = burner("work", seconds=0.1)
    run(*START, f"--image={app}")
    pid = daemon()
    os.kill(pid, signal.SIGSTOP)
    try:
        sh(f"{shell_wait('rm -r oprofile_data')}; mkdir victim; ln -s victim oprofile_data")
    finally:
        os.kill(pid, signal.SIGCONT)
    run(app)
    os.kill(pid, signal.SIGUSR1)
    assert "symbolic link" in run("opcontrol", "--dump", status=1).stderr
    for typed in (work / "oprofile_data", "./oprofile_data/"):
        assert run("opcontrol", f"--session-dir={typed}", "--status").stdout.startswith(f"Daemon running: pid {pid}\n")
    assert os.listdir("victim") == []
    os.remove("oprofile_data")
    run("opcontrol", "--dump")
    assert counts()["work"] > most_of(0.1)


def test_operf_makes_its_folder_again(live):
    app = burner("work", seconds=0.1)
    script = f"{app}; {shell_wait('mv oprofile_data old')}; {shell_wait('rm -r old')}; {app}; rm {app}"
    done = run(*OPERF, "sh", "-c", script)
    assert "is made again" in done.stderr and Path("oprofile_data/samples/operf.log").exists()
    assert counts()["work"] > most_of(0.2)


def test_operf_does_not_write_into_the_folder_of_a_newcomer(live):
    first = start(*OPERF, "sh", "-c", f"touch running; {shell_wait('[ -e over ]')}", stderr=subprocess.PIPE, text=True)
    try:
        wait_until(Path("running").exists)
        with open("new_lock", "w") as lock:
            fcntl.lockf(lock, fcntl.LOCK_EX)
            os.rename("new_lock", "oprofile_data/lock")
            Path("over").touch()
            assert "is in use by the collector" in first.communicate(timeout=PATIENCE)[1] and first.returncode == 1
        assert Path("oprofile_data/lock").exists()
    finally:
        first.kill()


def test_two_shutdowns_at_once_both_succeed(daemon):
    run(*START)
    pid, socket_name = daemon(), Path("oprofile_data/control").read_text()
    os.kill(pid, signal.SIGSTOP)
    try:
        calls = [start("opcontrol", "--shutdown") for _ in range(2)]
        listener_and_both_calls = 3
        wait_until(lambda: Path("/proc/net/unix").read_text().count(socket_name) == listener_and_both_calls)
    finally:
        os.kill(pid, signal.SIGCONT)
    assert [call.wait(PATIENCE) for call in calls] == [0, 0]
