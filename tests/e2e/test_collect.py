"""The main job: sampling through opcontrol and operf."""
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import (BIN, CLOCK, NOBODY, PATIENCE, assert_split, build, burned, burner, command, counts, lost_samples, most_of, own_programs, profile,
                     refused, rows, run, sh, shares, start, wait_until)

pytestmark = pytest.mark.usefixtures("live")
DD = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=200"]


@pytest.mark.parametrize("flags", ["-fuse-ld=bfd", "-fuse-ld=lld", "-fuse-ld=mold", "-no-pie", "-static"])
def test_known_split_through_both_front_ends(daemon, flags):
    app = build("split.c", "app", flags)
    run("opcontrol", "--no-vmlinux", "--use-kallsyms=y", "--separate=kernel", "--start")
    run("operf", "-d", "own", "-e", CLOCK, app)
    run("opcontrol", "--dump")
    for place in ("oprofile_data", "own"):
        assert_split(shares(f"--session-dir={place}", own_programs(), "-x"))
        assert counts(f"--session-dir={place}", own_programs()).total() == burned(1)


def test_kernel_symbols_agree_with_perf():
    profile("perf", "record", "-N", "-o", "perf.data", "-e", "cpu-clock", "-c", "1000000", *DD)
    theirs = re.findall(r"([\d.]+)% +\[k\] (\S+)", run("perf", "report", "-i", "perf.data", "--stdio", "--sort=sym").stdout)[:2]
    ours = shares("image:dd")
    assert [ours[name] for _, name in theirs] == pytest.approx([float(share) for share, _ in theirs], abs=12)
    assert min(ours[name] for _, name in theirs) > 2
    hottest = theirs[0][1]
    assert set(counts("-i", hottest[:-1] + "*")) == {hottest}


def test_kallsyms_setting_persists_and_turns_off(daemon):
    for setting, named in (("n", False), ("y", True)):
        run("opcontrol", "--no-vmlinux", f"--use-kallsyms={setting}")
        sh(f"{BIN}/opcontrol --reset; {BIN}/opcontrol --start; {' '.join(DD[:-1])} count=60; {BIN}/opcontrol --shutdown")
        kernel = counts("kernel")
        assert len(kernel) > 3 if named else list(kernel) == ["no-vmlinux"]
    refused("opcontrol", "--use-kallsyms=y", "--vmlinux=/bin/true", status=2, saying=["--vmlinux"])


def test_vmlinux_linked_elsewhere_than_the_kernel_runs():
    symbols = sorted((int(line[:16], 16), line.split()[2]) for line in Path("/proc/kallsyms").read_text().splitlines() if line[17] in "tT" and "[" not in line)
    profile(*DD)
    hottest = counts().most_common(1)[0][0]
    base = next(address for address, name in symbols if name == "_stext")
    at = next(i for i, (_, name) in enumerate(symbols) if name == hottest)
    size = next(address for address, _ in symbols[at:] if address > symbols[at][0]) - symbols[at][0]
    Path("k.s").write_text(f".text\n_stext: nop\n.size _stext,1\n.org {symbols[at][0] - base}\nfrom_vmlinux: .skip {size}\n.size from_vmlinux,{size}\n")
    sh("as k.s -o k.o; ld -Ttext=0xffffffff90200000 -e 0 k.o -o vmlinux; ld --build-id -e 0 k.o -o other")
    profile("-k", "vmlinux", *DD)
    assert counts("vmlinux")["from_vmlinux"] > 50
    refused("operf", "-k", "other", "true", saying=["build-id"])


def test_attaching_to_older_threads_and_later_children():
    app = build("""#include <pthread.h>
        #include <stdio.h>
        #include <sys/wait.h>
        #include <unistd.h>
        KEEP void* old_thread(void* p) { getchar(); BURN(0.3); return p; }
        KEEP void child(void) { BURN(0.3); }
        int main(void) { pthread_t t; pthread_create(&t, 0, old_thread, 0); pthread_join(t, 0); if (!fork()) child(); wait(0); }""")
    target = start(app, stdin=subprocess.PIPE)
    wait_until(lambda: len(os.listdir(f"/proc/{target.pid}/task")) == 2)
    operf = start("operf", "-e", CLOCK, "-p", target.pid, stderr=subprocess.PIPE)
    assert b"started" in operf.stderr.readline()
    target.communicate(b"\n")
    assert operf.wait(PATIENCE) == 0
    assert [counts()[name] for name in ("old_thread", "child")] == [burned(0.3), burned(0.3)]


def test_interrupting_a_system_wide_run_leaves_valid_private_data():
    operf = start("operf", "-e", CLOCK, "-s", stderr=subprocess.PIPE)
    operf.stderr.readline()
    run(burner("work"))
    operf.send_signal(signal.SIGINT)
    assert operf.wait(PATIENCE) == 0 and counts(own_programs())["work"] == burned(0.3)
    assert counts("--include-idle").total() - counts().total() == int(re.search(r"Idle: (\d+)", run("opreport").stdout + "Idle: 0")[1])
    assert all(path.stat().st_mode & 0o077 == 0 for path in Path("oprofile_data/samples").rglob("*") if not path.name.endswith("-link"))


def test_a_plain_user(work):
    shutil.copy(BIN / "operf", "profiler")
    work.chmod(0o777)
    paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    words = [*NOBODY, "./profiler", "-e", CLOCK, burner("work")]
    if paranoid > 2:
        return refused(*words, saying=["perf_event_paranoid"])
    run(*words)
    assert counts()["work"] > most_of(0.3) and ("Kernel time was not sampled" in run("opreport").stdout) == (paranoid == 2)
    if paranoid > 0:
        refused(*NOBODY, "./profiler", "-s", saying=["perf_event_paranoid", "root"])


def test_several_events_and_classes():
    run("operf", "-t", "-e", f"{CLOCK},PAGE_FAULTS:1", "sh", "-c", f"{burner('work')}; ./app")
    assert set(counts(by="event")) == {"cpu-clock", "page-faults"}
    refused("opreport", saying=["--merge"])
    assert run("opreport", "-l", "--merge=all").stdout.count("samples  %") == 2
    assert len({row["tid"] for row in rows("-l", "-i", "work", "event:cpu_clock")}) == 2


def test_failures_leave_the_samples_alone(work):
    profile(burner("work"))
    before = counts()
    refused("operf", "--wrong", "true", status=2, saying=["--wrong", "--help"])
    refused("operf", "-e", "nonsense:100000", "true", saying=["nonsense", "ophelp"])
    refused("operf", "-e", "cpu-clock:10", "true", saying=["at least"])
    refused("operf", "./missing", status=127, saying=["missing"])
    refused("operf", "-d", "/proc/nowhere", "true", saying=["--session-dir"])
    refused("opreport", "--session-dir=.", saying=["no samples"])
    refused("opreport", "nothing-like-it", saying=["nothing-like-it"])
    if "cpu-clock" in run("ophelp", "-d").stdout:
        refused("operf", "-e", "CPU_CLK_UNHALTED:100000", "true", saying=["CPU_CLK_UNHALTED", "cpu-clock"])
    assert counts() == before
    run("operf", "sh", "-c", "exit 7", status=7)
    assert counts("session:previous") == before


def test_daemon_life_cycle(daemon):
    app = burner("work", seconds=0.2)
    run("opcontrol", "--start-daemon")
    assert run("opcontrol", "--status").stdout.startswith(f"Daemon paused: pid {daemon()}\n")
    for words in ([app], ["opcontrol", "--start"], [app], ["opcontrol", "--stop"], [app], ["opcontrol", "--save=first"], ["opcontrol", "-s"], [app],
                  ["opcontrol", "--reset"], [app], [app], ["opcontrol", "--separate=cpu"], ["opcontrol", "--dump"]):
        run(*words)
    first, current, both = (counts(f"session:{name}", own_programs())["work"] for name in ("first", "current", "first,current"))
    assert (first, current, both) == (burned(0.2), burned(0.4), first + current)
    refused("opcontrol", "--save=first", saying=["exists"])
    refused("oprofiled", "--session-dir=oprofile_data", saying=["in use", str(daemon())])
    assert "Separate options: none" in run("opcontrol", "--status").stdout
    os.kill(daemon(), signal.SIGKILL)
    wait_until(lambda: "not running" in run("opcontrol", "--status", status=None).stdout)
    refused("opcontrol", "--dump", saying=["--start"])
    run("opcontrol", "--start")
    assert "Separate options: cpu" in run("opcontrol", "--status").stdout
    os.kill(daemon(), signal.SIGSTOP)
    refused("opcontrol", "--reset", saying=["does not answer", f"kill -CONT {daemon()}"])
    os.kill(daemon(), signal.SIGCONT)
    run("opcontrol", "--dump")
    assert counts(own_programs())["work"] == current


# Once the file `slow` appears, one pass over the rings takes longer than opcontrol waits for a stopped daemon.
SLOW_PASS = """#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>
int epoll_wait(int fd, struct epoll_event* events, int most, int timeout) {
    if (unlink(getenv("SLOW_FILE")) == 0)
        for (const double end = seconds_on(CLOCK_MONOTONIC) + 9; seconds_on(CLOCK_MONOTONIC) < end;) {}
    return epoll_pwait(fd, events, most, timeout, 0);
}
"""


def test_a_daemon_that_is_busy_is_not_called_stuck(daemon, work):
    library = build(SLOW_PASS, "slow_pass.so", "-shared", "-fPIC")
    run("opcontrol", "--start", "--use-kallsyms=n", "--image=/nothing", env=os.environ | {"LD_PRELOAD": str(work / library), "SLOW_FILE": str(work / "slow")})
    Path("slow").touch()
    wait_until(lambda: not Path("slow").exists())
    assert run("opcontrol", "--status").stdout.startswith(f"Daemon running: pid {daemon()}\n")


def test_scope(daemon):
    first, second = burner("first", "one"), burner("second", "two")

    def sampled(*settings, load=f"taskset -c 0 {first} & taskset -c 1 {second}; wait"):
        sh(f"{BIN}/opcontrol --reset; {BIN}/opcontrol --image=all --cpu=all --pid=all --cgroup=all; {BIN}/opcontrol --start {' '.join(settings)}; {load}")
        run("opcontrol", "--shutdown")
        return {"first", "second"} & set(counts(own_programs()))

    assert sampled("--cpu=1") == {"second"}
    assert sampled("--image=./one") == {"first"}
    target = start("sh", "-c", f"read x; {first}; touch done", stdin=open(os.mkfifo("go") or "go", "r+b", buffering=0))
    assert sampled(f"--pid={target.pid}", load=f"echo > go; {second}; until [ -e done ]; do sleep 0.1; done") == {"first"}
    target.wait()
    mount = next(line.split()[1] for line in Path("/proc/mounts").read_text().splitlines() if " cgroup2 " in line)
    group = Path(mount, f"opsuite-test-{os.getpid()}")
    group.mkdir()
    try:
        load = f"sh -c 'echo $$ > {group}/cgroup.procs; exec {first}'; {second}"
        assert sampled(f"--cgroup={group.name}", load=load) == {"first"}
        assert sampled("--separate=cgroup", load=load) == {"first", "second"}
        assert {"first", "second"} & set(counts(f"cgroup:/{group.name}")) == {"first"}
    finally:
        group.rmdir()


def test_ring_overflow_is_counted(daemon):
    app = build("calls.c")
    run("opcontrol", "--start", "--cpu-buffer-size=64", "--event=cpu-clock:1000000000", f"--probe={app}:counted")
    os.kill(daemon(), signal.SIGSTOP)
    run(app, 2000)  # in each of six tasks
    os.kill(daemon(), signal.SIGCONT)
    run("opcontrol", "--shutdown")
    lost = int(re.search(r"(\d+) samples were lost", run("opreport").stderr)[1])
    assert lost > 6000 and lost + counts("event:*counted").total() == 12000


def test_low_limits(work):
    shutil.copy(BIN / "operf", "profiler")
    app = burner("work")
    sh(f"ulimit -n {24 + 4 * os.cpu_count()}; ulimit -l 0; setpriv --bounding-set=-ipc_lock ./profiler -g -e {CLOCK} {app}")
    # The rings now hold only milliseconds of stack copies, so every stall of the collector loses some.
    assert counts()["work"] > 0 and counts()["work"] + lost_samples() > most_of(0.3)
    refused("sh", "-c", f"ulimit -n 9; ./profiler -e {CLOCK} {app}", saying=["ulimit -n"])


# A clock that is counted, and not sampled, includes all steal. So BURN only gives its floor, and perf its ceiling.
PERF_STAT = ["perf", "stat", "-x,", "-e", "task-clock", "-o", "perf.csv"]


def assert_task_clock(nanoseconds, seconds_burned):
    milliseconds = re.search(r"^([\d.]+),msec,task-clock", Path("perf.csv").read_text(), re.M)[1]
    assert 0.98 * seconds_burned < nanoseconds / 1e9 < float(milliseconds) / 1e3


def test_counting():
    event, count, _ = run(*PERF_STAT, *command("ocount"), "-b", "-e", "task-clock", burner("work")).stdout.split(",")
    assert event == "task-clock"
    assert_task_clock(int(count), 0.3)
    lines = run("ocount", "-b", "-C", "0,1", "-c", "-e", "cpu-clock", "-i", "100:2").stdout.splitlines()
    assert [line.split(",")[0] for line in lines] == ["timestamp", "0", "1"] * 2
    assert "cpu-clock: (counter: all)" in run("opcontrol", "--list-events").stdout


@pytest.mark.parametrize("flags", [["-p"], ["-t", "-r"]])
def test_counting_what_already_runs(flags):
    app = build("""#include <stdio.h>
        #include <unistd.h>
        int main(void) { printf("%d\\n", getpid()); fflush(stdout); getchar(); BURN(0.3); }""")
    target = start(*PERF_STAT, app, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    pid = target.stdout.readline().strip()
    ocount = start("ocount", "-b", "-e", "task-clock", "-f", "counts", *flags, pid, stderr=subprocess.PIPE)
    assert b"counting" in ocount.stderr.readline()
    target.communicate("\n")
    assert ocount.wait(PATIENCE) == 0
    *label, event, count, _ = Path("counts").read_text().split(",")
    assert (label, event) == ([pid] if "-t" in flags else [], "task-clock")
    assert_task_clock(int(count), 0.3)


def test_counting_the_whole_system():
    started = time.monotonic()
    _, count, _ = run("ocount", "-b", "-s", "-e", "cpu-clock", "-i", "300:1").stdout.splitlines()[-1].split(",")
    assert 0.29 < int(count) / 1e9 / os.cpu_count() < time.monotonic() - started


def test_stored_lists_and_a_change_that_is_taken_back(daemon):
    app = build("KEEP void f(int, int) {}\nint main() { f(1, 2); }", compiler="g++")
    run("opcontrol", "--event=default", "--event=page-faults:100", f"--probe={app}:f(int, int)", "--image=*/app")
    for words in ("--start", "--separate=thread", "--separate=none", "--shutdown", "--start"):
        run("opcontrol", words)
    status = run("opcontrol", "--status").stdout
    assert status.count("Sampling: ") == 3 and "Separate options: none" in status and "Image filter: */app" in status
