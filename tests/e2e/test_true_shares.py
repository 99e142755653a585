"""Profiles that would be believable and false: short-lived tasks, set-ID programs, loops that run by the clock."""
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import BIN, CLOCK, NOBODY, build, burner, counts, most_of, profile, require, run, shortened_by_overload, stacks, start, stolen_ms

pytestmark = pytest.mark.usefixtures("live")
SHORT_TASKS = "short_tasks.c"  # each lives for a quarter of SLOW_CLOCK's period
SLOW_CLOCK = "cpu-clock:2039671"


def paranoia():
    return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


@pytest.fixture
def plain_user(work):
    """The start of a command line that runs operf as a user who may sample only their own processes."""
    require(paranoia() in (1, 2), "kernel.perf_event_paranoid must be 1 or 2")
    shutil.copy(BIN / "operf", "profiler")
    work.chmod(0o777)
    return [*NOBODY, "./profiler"]


def run_and_measure_steal(*words):
    before = stolen_ms()
    done = run(*words)
    return done, stolen_ms() - before


def unsampled_times(text):
    """The milliseconds that each warning calls unsampled."""
    return [int(time) for time in re.findall(r"(\d+) ms of the job's \d+ ms of CPU time went unsampled", text)]


def assert_only_steal_went_unsampled(text, stolen):
    """The job's time includes steal, and a long steal gets one sample, so operf may warn of that much."""
    least_worth_a_warning, error_of_proc_stat = 30, 20
    assert all(least_worth_a_warning <= time <= stolen + error_of_proc_stat + least_worth_a_warning for time in unsampled_times(text)), text


def assert_short_tasks_have_half():
    found = counts()
    assert 100 * found["short_work"] / (found["short_work"] + found["long_work"]) == pytest.approx(50, abs=10)


def unsampled_time(text, cause):
    """The milliseconds that are missing, and all that the job used."""
    return map(int, re.search(rf"(\d+) ms of the job's (\d+) ms of CPU time went unsampled: .*{cause}", text).groups())


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_short_lived_tasks_get_their_share(kind):
    done = run("operf", "-e", SLOW_CLOCK, build(SHORT_TASKS), kind)
    assert_short_tasks_have_half()
    assert "unsampled" not in done.stderr


def test_short_lived_threads_of_a_running_process_get_their_share():
    target = start(build(SHORT_TASKS), "threads", "wait", stdin=subprocess.PIPE)
    operf = start("operf", "-e", SLOW_CLOCK, "-p", target.pid, stderr=subprocess.PIPE)
    assert b"started" in operf.stderr.readline()
    target.stdin.close()
    assert operf.wait(120) == 0  # although nobody has waited for the target
    target.wait()
    assert_short_tasks_have_half()


def test_other_processes_stay_out_of_a_jobs_profile():
    stranger = start("sh", "-c", f"while :; do {burner('strangers_work', 'other', seconds=0.02)}; done")
    try:
        profile("-g", "sh", "-c", f"sleep 0.3; {burner('work')}")
    finally:
        stranger.kill()
        stranger.wait()
    assert counts()["work"] > most_of(0.3) and {stack.split(";")[0] for stack in stacks()} <= {"app", "dash", "sh", "sleep"}
    assert not any(b"strangers_work" in open(f"oprofile_data/samples/current/saved/{name}", "rb").read()
                   for name in os.listdir("oprofile_data/samples/current/saved"))


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_a_plain_user_is_told_how_much_short_lived_tasks_took(plain_user, kind):
    done, stolen = run_and_measure_steal(*plain_user, "-e", SLOW_CLOCK, build(SHORT_TASKS), kind)
    for text in (done.stderr, run("opreport", "--format=csv").stderr):
        missing, total = unsampled_time(text, "short-lived")
        assert missing > 400 - stolen, "the short tasks take 600 ms, and the main thread's samples in a steal offset that"
        assert 0.8 * total < sum(unsampled_times(text)) + 2.04 * counts().total() < 1.05 * total


@pytest.mark.parametrize("kind", ["threads", "processes"])
@pytest.mark.parametrize("parents", [[], ["timeout", "600"]])
def test_a_thread_keeps_its_samples_when_it_shares_a_cpu_with_short_lived_ones(plain_user, parents, kind):
    one_cpu = min(os.sched_getaffinity(0))
    run("taskset", "-c", one_cpu, *plain_user, "-e", SLOW_CLOCK, *parents, build(SHORT_TASKS), kind)
    assert counts()["long_work"] > 100, "600 ms are 294 periods, less those before operf has seen the first children end"


def test_a_plain_user_is_told_of_children_that_nobody_waits_for(plain_user):
    """Their CPU time is an estimate: the event's running time less the machine's share of steal. That share includes the time
    that the host takes to wake an idle CPU, which is not the job's, so the estimate may be low by as much as was stolen."""
    app = build(SHORT_TASKS, "app", "-DONLY_SHORT_TASKS")
    done, stolen = run_and_measure_steal(*plain_user, "-e", SLOW_CLOCK, "sh", "-c", f"({app} threads &) | cat")
    missing, total = unsampled_time(done.stderr, "short-lived")
    assert total > 550 - stolen and missing > 400 - stolen, "the short tasks take 600 ms"


def test_a_plain_user_hears_nothing_when_all_was_sampled(plain_user):
    done, stolen = run_and_measure_steal(*plain_user, "sh", "-c", f"{burner('work')}; ./app")
    assert_only_steal_went_unsampled(done.stderr + run("opreport").stderr, stolen)


def test_a_plain_user_is_told_of_kernel_time_unless_they_left_it_out(plain_user):
    job = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=300"]
    done, stolen = run_and_measure_steal(*plain_user, "-e", f"{CLOCK}:0:0:1", *job)
    assert "in the kernel" not in done.stderr
    assert_only_steal_went_unsampled(done.stderr, stolen)
    done, stolen = run_and_measure_steal(*plain_user, *job)
    if paranoia() == 2:
        missing, total = unsampled_time(done.stderr, "in the kernel")
        assert missing > 0.8 * (total - stolen)
    else:
        assert counts("kernel").total() > 0.8 * counts().total()


def build_set_id_job():
    """The set-ID program takes 400 ms of CPU time, which is all that can be known of it when it is not sampled."""
    burner("plain_work", "plain", seconds=0.1)
    build("KEEP void marked_work(void) { while (cpu_seconds() < 0.4) BURN(0.001); }\nint main(void) { marked_work(); }", "marked")
    os.chown("marked", 0, 1)
    os.chmod("marked", 0o2755)
    return ["sh", "-c", "./plain; ./marked"]


def test_a_set_id_child_is_sampled():
    run("operf", "-e", CLOCK, *build_set_id_job())
    assert counts()["plain_work"] > most_of(0.1) and counts()["marked_work"] > most_of(0.4)


def test_a_plain_user_is_told_of_a_set_id_child(plain_user):
    done, stolen = run_and_measure_steal(*plain_user, "-e", CLOCK, *build_set_id_job())
    assert list(unsampled_time(done.stderr, "set-group-ID")) == pytest.approx([400, 500], abs=70 + stolen)


def test_ocount_tells_of_a_set_id_child():
    job = build_set_id_job()
    assert "set-group-ID" in run("ocount", "-e", "task-clock", *job).stderr
    assert run("ocount", "-e", "task-clock", "sh", "-c", "./plain; for i in $(seq 200); do /bin/true; done").stderr == ""


@pytest.mark.parametrize("unwind", ["auto", "fp"])
def test_a_plain_user_gets_stacks(plain_user, unwind):
    app = build('KEEP void hot(void) { BURN(0.2); }\nKEEP void mid(void) { hot(); __asm__ volatile(""); }\nint main(void) { mid(); }',
                "app", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls")
    run(*plain_user, "-g", f"--unwind={unwind}", "--stack-size=4K", app)  # small copies, since the rings are small
    whole = sum(count for stack, count in stacks().items() if "main;mid;hot" in stack)
    assert whole > 0 and whole + shortened_by_overload() > 0.9 * stacks().total()


# It is in early() for the first 30% of each period of the wall clock. A busy machine may run it more in one phase than in the
# other, so it prints the share that early() really had.
BY_THE_CLOCK = """#include <stdio.h>
    KEEP void early(void) { for (volatile int i = 0; i < 2000; i = i + 1); }
    KEEP void late(void) { for (volatile int i = 0; i < 2001; i = i + 1); }
    int main(void) {
        const double longest_undisturbed_call = 100e-6;
        double in_early = 0, in_both = 0, now = seconds_on(CLOCK_MONOTONIC);
        while (in_both < 0.7) {
            const double start = now;
            const int is_early = (long)(10 * start / PERIOD) % 10 < 3;
            is_early ? early() : late();
            now = seconds_on(CLOCK_MONOTONIC);
            if (now - start > longest_undisturbed_call) continue;
            in_both += now - start;
            if (is_early) in_early += now - start;
        }
        printf("%f", 100 * in_early / in_both);
    }"""


@pytest.mark.parametrize("loop_ms", [0.5, 1, 2, 4, 10])
def test_a_loop_that_runs_by_the_clock_comes_out_right_by_default(loop_ms):
    true_share = float(run("operf", build(BY_THE_CLOCK, "app", f"-DPERIOD={loop_ms / 1000}")).stdout)
    found = counts()
    assert 100 * found["early"] / (found["early"] + found["late"]) == pytest.approx(true_share, abs=9)


def test_a_period_that_the_user_names_is_kept():
    run("operf", "-e", "cpu-clock:1000000", burner("work", seconds=0.05))
    assert "count 1000000\n" in run("opreport").stdout
