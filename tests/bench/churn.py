"""A daemon that is given all kinds of work at once. tests/e2e/test_churn.py and the soak benchmark both run it.

The daemon records stacks, commits often, and has so little room that it must merge intervals. One thread starts programs,
while the caller's thread gives commands and reads reports. Everything happens in the working folder, which must also be HOME.
"""
import ctypes
import itertools
import json
import os
import re
import signal
import subprocess
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

WORKLOADS = Path(__file__).resolve().parent.parent / "workloads"
SHORT_PROGRAM = '#include "burn.h"\nKEEP void short_work(void) { BURN(0.001); }\nint main(void) { short_work(); }\n'
SETTINGS = ["--session-dir=oprofile_data", "--event=cpu-clock:10309278", "--callgraph=64", "--separate=lib,kernel",
            "--flush-interval=0.1", "--max-size=768K"]
LONGEST_COMMAND = 300  # seconds
MERGED = "merged intervals"

# What shows, in folded stacks, that a part of the load was recorded and named.
EXPECTED_STACKS = {
    "unwound stacks": r"^churn-chain;.*;main;(descend;){6}leaf ",
    "short processes": r"^churn-short;.*short_work ",
    "a removed program": r"^churn-removed;.*;leaf ",
    "a perf map": r"^churn-map;.*(first|second) ",
    "a jitdump": r"^churn-dump;.*(first|second) ",
}


def in_container(script: str) -> list[str]:
    """With pids and a /tmp of its own, so that the files of JIT compilers go with it."""
    return ["unshare", "--mount", "--pid", "--kill-child", "--mount-proc", "sh", "-ec", f"mount -t tmpfs none /tmp; {script}"]


LOAD = [
    ["./churn-chain", "0.1"],
    ["sh", "-ec", "for i in $(seq 30); do ./churn-short; /bin/echo | cat > /dev/null; done"],
    in_container("./churn-map map anonymous"),
    ["sh", "-ec", "cp churn-chain churn-removed; ./churn-removed 0.1; rm churn-removed"],
    in_container("./churn-dump dump memfd"),
]


def build_programs() -> None:
    Path("short.c").write_text(SHORT_PROGRAM)
    sources = {"chain": WORKLOADS / "chain.c", "short": Path("short.c"), "map": WORKLOADS / "jit.c", "dump": WORKLOADS / "jit.c"}
    for name, source in sources.items():
        subprocess.run(["gcc", "-O2", "-pthread", f"-I{WORKLOADS}", source, "-o", f"churn-{name}"], check=True)


def cpu_seconds_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


@contextmanager
def running_load(most_cpus: float) -> Iterator[None]:
    """Runs the programs of LOAD over and over. It rests between them, so that they and the reports take at most `most_cpus`."""
    enough = threading.Event()

    def repeat() -> None:
        used_before = cpu_seconds_of_children()
        for words in itertools.cycle(LOAD):
            started = time.monotonic()
            subprocess.run(words, check=True, timeout=LONGEST_COMMAND)
            used = cpu_seconds_of_children()
            next_start = started + (used - used_before) / most_cpus
            used_before = used
            if enough.wait(next_start - time.monotonic()):
                return

    with ThreadPoolExecutor(1) as pool:
        loop = pool.submit(repeat)
        try:
            yield
        finally:
            enough.set()
            loop.result()


@contextmanager
def adopting_orphans() -> Iterator[None]:
    """A daemon that detaches meanwhile becomes a child of this process, which can then learn how it ends."""
    pr_set_child_subreaper = 36
    prctl = ctypes.CDLL(None).prctl
    prctl(pr_set_child_subreaper, ctypes.c_ulong(1))
    try:
        yield
    finally:
        prctl(pr_set_child_subreaper, ctypes.c_ulong(0))


def output_of(done: subprocess.CompletedProcess[str]) -> str:
    if done.returncode != 0 or "damaged" in done.stderr:
        raise RuntimeError(f"{done.args} exited with {done.returncode}: {done.stderr}")
    return done.stdout


class Daemon:
    """Starts the daemon, and keeps track of what its reports have shown. A command that fails raises an error."""

    def __init__(self, commands: Path, *more_settings: str) -> None:
        self.commands = commands
        self.expected_stacks = dict(EXPECTED_STACKS)
        self.seen: set[str] = set()  # since the last reset
        self.oldest_interval: tuple[float, float] | None = None
        with adopting_orphans():
            self.control("--start", *SETTINGS, *more_settings)
        self.pid = int(Path("oprofile_data/lock").read_text())

    def run(self, name: str, *words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.commands / name, *words], capture_output=True, text=True, errors="replace", timeout=LONGEST_COMMAND)

    def control(self, *words: str) -> str:
        """opcontrol gives up after some seconds, which a sanitized daemon on a busy machine may need. The request is then void."""
        end = time.monotonic() + LONGEST_COMMAND
        done = self.run("opcontrol", *words)
        while "does not answer" in done.stderr and time.monotonic() < end:
            done = self.run("opcontrol", *words)
        return output_of(done)

    def report(self, *words: str) -> str:
        """Empty if no samples are selected."""
        done = self.run("opreport", *words)
        return "" if done.returncode == 1 and "no sample" in done.stderr else output_of(done)

    def covered(self, *words: str) -> tuple[float, float] | None:
        text = self.report("--format=json", "--include-idle", *words)
        return (json.loads(text)["start"], json.loads(text)["end"]) if text else None

    def look_for_a_merge(self) -> None:
        """Only a merge makes a stored interval longer."""
        session = self.covered()
        before = self.oldest_interval
        now = self.oldest_interval = self.covered(f"--until=@{session[0] + 0.001:.3f}") if session else None
        if before and now and now[0] == before[0] and now[1] > before[1]:
            self.seen.add(MERGED)

    def look(self) -> None:
        """Asks the daemon for its state and its samples, and adds to `seen`."""
        status = self.control("--status")
        if not status.startswith(f"Daemon running: pid {self.pid}\n") or "Write error" in status:
            raise RuntimeError(f"the daemon is not well: {status}")
        self.control("--dump")
        folded = self.report("--format=folded", "label:process=churn-*,node")
        self.seen |= {what for what, pattern in self.expected_stacks.items() if re.search(pattern, folded, re.M)}
        self.look_for_a_merge()

    def unseen(self) -> set[str]:
        return {*self.expected_stacks, MERGED} - self.seen

    def reset(self) -> None:
        asked_at = time.time()
        self.control("--reset")
        self.control("--dump")
        session = self.covered()
        if session and session[0] < asked_at - 0.01:
            raise RuntimeError("samples have outlived a reset")
        self.seen.clear()


@contextmanager
def churning(commands: Path, *more_settings: str, most_cpus: float = 2) -> Iterator[Daemon]:
    """`commands` is the folder of opsuite's commands. At the end the daemon is shut down under load, and must exit with 0."""
    build_programs()
    daemon = Daemon(commands, *more_settings)
    try:
        with running_load(most_cpus):
            yield daemon
            daemon.control("--shutdown")
    except BaseException:
        os.kill(daemon.pid, signal.SIGKILL)
        raise
    finally:
        exit_code = os.waitstatus_to_exitcode(os.waitpid(daemon.pid, 0)[1])
        log = Path("oprofile_data/samples/oprofiled.log").read_text()
        print(f"the daemon ended with {exit_code}; the end of its log:", *log.splitlines()[-5:], sep="\n  ")
    if exit_code != 0:
        raise RuntimeError(f"the daemon ended with {exit_code}")
