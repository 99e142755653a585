"""What the end-to-end and board tests share.

A test gets one run, on a machine that may be busy and whose host may take the CPU away in bursts (steal). So:
- Work for a known number of samples with BURN or REPEAT_FOR of workloads/burn.h, and judge by burned() or most_of().
  Only at CLOCK's period is that number exact. A share of the whole profile also depends on what exec and exit cost.
- Where a count must be exact, use a probe or page faults, or let perf measure the same run.
- Wait for a condition, with wait_until() or shell_wait(). A test must pass however little happens during a sleep.
- A pattern that searches output must not match a pid, an address or a count by chance. The test's folder has a safe name.
- In a system-wide profile, select own_programs().
- Any instruction that runs, in _start or in the kernel's task_work_run, gets a sample now and then. The kernel's samples
  in the middle of an exec belong to no program, so -x alone does not remove them.
- Any program's start may give a stack with [truncated] or [(skipped)], where the loader has left a page of its stack untouched.
- A machine may withhold tracepoints while some of its tasks run, from perf too. About one wake-up in a thousand is then missing.
"""
import contextlib
import csv
import io
import json
import os
import re
import subprocess
import time
from collections import Counter, namedtuple
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parent.parent
BIN = Path(os.environ.get("OPSUITE_BIN", TOP / "build/bin"))
WORKLOADS = TOP / "tests/workloads"
# About a millisecond. A whole one can stay in step with the kernel's tick, and then keeps meeting the work that follows the tick.
CLOCK_PERIOD = 1_003_000
CLOCK = f"cpu-clock:{CLOCK_PERIOD}"
# By default a ring holds 0.17 s of stack copies, and a collector that falls 0.1 s behind shortens stacks to catch up.
ROOM_FOR_STACKS = f"--buffer-size={650 * os.cpu_count()}"
PATIENCE = 60  # seconds to wait for what takes a moment on a quiet machine
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def require(condition, reason):
    """Skips, except in CI, where everything must run."""
    if not condition:
        (pytest.fail if os.environ.get("OPSUITE_NO_SKIP") else pytest.skip)(reason)


def shared(path):
    require(os.environ.get("OPSUITE_DATA"), "OPSUITE_DATA does not name the folder of outside recordings")
    return Path(os.environ["OPSUITE_DATA"], path)


def runtime(name):
    """The command of a runtime that utils/install-runtimes provides, such as python3.13 or go."""
    path = Path(os.environ.get("OPSUITE_RUNTIMES", TOP / "build/runtimes"), name, "bin", name)
    require(path.exists(), f"run utils/install-runtimes {name}")
    return path


def command(*words):
    return [str(BIN / word) if isinstance(word, str) and "/" not in word and os.path.isfile(BIN / word) else str(word) for word in words]


def run(*words, status=0, **options):
    done = subprocess.run(command(*words), capture_output=True, text=True, errors="surrogateescape", timeout=900, **options)
    assert status is None or done.returncode == status, f"{words}: {done.returncode}\n{done.stdout[-3000:]}\n{done.stderr}"
    return done


def start(*words, **options):
    return subprocess.Popen(command(*words), **options)


def sh(script):
    return run("sh", "-ec", script).stdout


# A report on any live recording may have to say one of these, and says so before an error.
CHANCE_WARNING = r"has no stack: |are truncated: |are unnamed|were lost|went unsampled"


def refused(*words, status=1, saying=()):
    """The command fails with one line that holds these words."""
    done = run(*words, status=status)
    said = [line for line in done.stderr.splitlines() if not line.endswith("for samples directory.")]
    lines = [line for line in said[:-1] if not re.search(CHANCE_WARNING, line)] + said[-1:]
    assert len(lines) == 1 and not done.stdout, done.stderr
    assert all(word in lines[0] for word in saying), lines[0]


def build(source, output="app", *flags, compiler="gcc"):
    """`source` is a workload's name, or C text."""
    if "\n" in source or "{" in source:
        path = Path(f"{output}.{'cpp' if '++' in compiler else 'c'}").absolute()
        path.write_text('#include "burn.h"\n' + source)
    else:
        path = WORKLOADS / source
    run(compiler, "-O2", "-g", "-D_GNU_SOURCE", "-pthread", f"-I{WORKLOADS}", path, "-o", output, *flags)
    return f"./{output}"


def burner(name, output="app", *flags, seconds=0.3):
    return build(f"KEEP void {name}(void) {{ BURN({seconds}); }}\nint main(void) {{ {name}(); return 0; }}\n", output, *flags)


def burned(seconds):
    """Compares equal to the number of samples that BURN(seconds) gets from CLOCK."""
    expected = 1000 * seconds
    # Interrupts and the stopwatch take a small share, and each context switch can gain or lose a sample.
    return pytest.approx(expected, abs=0.04 * expected + 25)


def most_of(seconds):
    """A floor for the samples of BURN(seconds), from 0.05 s up, for a test that is about their name and not their number."""
    return 0.8 * 1000 * seconds - 10


def stolen_ms():
    """The time that the host has taken from all CPUs since boot."""
    steal_column = 8
    ticks = int(Path("/proc/stat").read_text().split()[steal_column])
    return 1000 * ticks / os.sysconf("SC_CLK_TCK")


def own_programs():
    """The term of a profile specification that selects the programs in the test's folder."""
    return f"image:{os.getcwd()}/*"


def profile(*words):
    room = [ROOM_FOR_STACKS] if "-g" in words else []
    return run("operf", "-e", CLOCK, *room, *words)


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def rows(*words):
    return parse_csv(run("opreport", "--format=csv", *words).stdout)


def counts(*words, by="symbol"):
    found = Counter()
    for row in rows(*(["-l"] if by == "symbol" else []), *words):
        found[row[by]] += int(row["samples"])
    return found


def values(*terms, by="symbol"):
    """The sum of the column `value` for each symbol, or for each value of a label."""
    found = Counter()
    for row in rows("-l" if by == "symbol" else f"--by={by}", *terms):
        found[row[by]] += int(row["value"])
    return found


def counts_so_far(*words):
    """Like counts(), for a running collector that may not have stored a sample yet."""
    has_samples = run("opreport", *words, status=None).returncode == 0
    return counts(*words) if has_samples else Counter()


def shares(*words, by="symbol"):
    found = counts(*words, by=by)
    return Counter({name: 100 * count / found.total() for name, count in found.items()})


def assert_split(found, within=3):
    for name, share in {"half": 50, "three_tenths": 30, "fifth": 20}.items():
        assert found[name] == pytest.approx(share, abs=within), found


def stacks(*words):
    lines = run("opreport", "--format=folded", *words).stdout.splitlines()
    return Counter({line.rpartition(" ")[0]: int(line.rpartition(" ")[2]) for line in lines})


def thread_times(printed):
    """What workloads/waits.c has measured of itself, in nanoseconds, by thread name."""
    times = namedtuple("times", "life waited queued")
    return {name: times(*map(int, figures)) for name, *figures in map(str.split, printed.splitlines())}


def lost_samples(*words):
    return json.loads(run("opreport", "--format=json", *words).stdout)["lost_samples"]


def shortened_by_overload(*words):
    """How many stacks the collector says that it cut short, as it may when it is starved and its rings fill up."""
    warning = re.search(r"(\d+) stacks .* the collector was overloaded", run("opreport", "-c", *words).stderr)
    return int(warning[1]) if warning else 0


def assert_known_chains(found, depth, most_truncated=0):
    """For the chain workload: every stack that ends in leaf or compare is one that the program makes."""
    ends = Counter()
    for stack, count in found.items():
        frames = stack.split(";")
        own = [name for name in frames if name in ("main", "sorter", "compare", "leaf", "handler", "raiser", "descend", "realigned",
                                                   "in_thread", "never_returns", "ends_in_call", "[truncated]")]
        if frames[-1] in ("leaf", "compare"):
            ends[";".join(own)] += count
    truncated = {chain for chain in ends if "[truncated]" in chain}
    assert sum(ends[chain] for chain in truncated) <= most_truncated, ends
    known = {"main;sorter;compare", "main;raiser;handler;leaf", "main;" + "descend;" * (depth + 1) + "leaf",
             "main;realigned;leaf", "in_thread;leaf", "main;ends_in_call;never_returns;leaf"}
    whole = set(ends) - truncated
    assert whole and whole <= known, ends
    assert truncated or whole == known, ends


@contextlib.contextmanager
def cgroups(*paths):
    """Makes these cgroups under one of the test's own, and gives their folders."""
    mount = next(line.split()[1] for line in Path("/proc/mounts").read_text().splitlines() if " cgroup2 " in line)
    top = Path(mount, f"opsuite-test-{os.getpid()}")
    try:
        for path in paths:
            (top / path).mkdir(parents=True)
        yield [top / path for path in paths]
    finally:
        for folder, _, _ in os.walk(top, topdown=False):
            os.rmdir(folder)


def wait_until(condition, seconds=PATIENCE):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "timed out"
        time.sleep(0.02)


def shell_wait(condition):
    """wait_until() as a piece of a shell script. It adds no quotes."""
    return f"tries=0; until {condition}; do sleep 0.02; [ $((tries += 1)) -lt {50 * PATIENCE} ] || exit 1; done"
