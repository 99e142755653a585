"""Profiles that would be believable and false: short-lived tasks, set-ID programs, loops that run by the clock."""
import os
import re
import shutil
import subprocess

import pytest
from support import BIN, CLOCK, NOBODY, build, burner, counts, require, run, shares, stacks, start

pytestmark = pytest.mark.usefixtures("live")
# Half of the work is done by the main thread, and half by tasks that each live for a quarter of a period.
SHORT_TASKS = """#include <pthread.h>
    #include <stdio.h>
    #include <sys/wait.h>
    #include <unistd.h>
    #define SPIN(seconds) for (double end = cpu_seconds() + (seconds); cpu_seconds() < end;) for (volatile int i = 0; i < 10000; i = i + 1)
    KEEP void* short_work(void* p) { SPIN(0.0005); return p; }
    KEEP void long_work(void) { SPIN(0.0005); }
    int main(int n, char** v) {
        if (n > 2) getchar();
        for (int i = 0; i < 1200; i++) {
            pthread_t t;
            long_work();
            if (*v[1] == 't') pthread_create(&t, 0, short_work, 0), pthread_join(t, 0);
            else if (fork()) wait(0);
            else short_work(0), _exit(0);
        }
    }"""
SLOW_CLOCK = "cpu-clock:2039671"


@pytest.fixture
def plain_user(work):
    """The start of a command line that runs operf as a user who may sample only their own processes."""
    with open("/proc/sys/kernel/perf_event_paranoid") as setting:
        require(int(setting.read()) in (1, 2), "kernel.perf_event_paranoid must be 1 or 2")
    shutil.copy(BIN / "operf", "profiler")
    work.chmod(0o777)
    return [*NOBODY, "./profiler"]


def unsampled_time(text, cause):
    """The milliseconds that are missing, and all that the job used."""
    return map(int, re.search(rf"(\d+) ms of the job's (\d+) ms of CPU time went unsampled: .*{cause}", text).groups())


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_short_lived_tasks_get_their_share(kind):
    done = run("operf", "-e", SLOW_CLOCK, build(SHORT_TASKS), kind)
    found = counts()
    assert 100 * found["short_work"] / (found["short_work"] + found["long_work"]) == pytest.approx(50, abs=10)
    assert "unsampled" not in done.stderr


def test_short_lived_threads_of_a_running_process_get_their_share():
    target = start(build(SHORT_TASKS), "threads", "wait", stdin=subprocess.PIPE)
    operf = start("operf", "-e", SLOW_CLOCK, "-p", target.pid, stderr=subprocess.PIPE)
    assert b"started" in operf.stderr.readline()
    target.stdin.close()
    assert operf.wait(120) == 0  # although nobody has waited for the target
    target.wait()
    assert counts()["short_work"] == pytest.approx(counts()["long_work"], rel=0.35)


def test_other_processes_stay_out_of_a_jobs_profile():
    stranger = start("sh", "-c", f"while :; do {burner('strangers_work', 'other', seconds=0.02)}; done")
    try:
        run("operf", "-g", "sh", "-c", f"sleep 0.3; {burner('work')}")
    finally:
        stranger.kill()
        stranger.wait()
    assert counts()["work"] > 200 and {stack.split(";")[0] for stack in stacks()} <= {"app", "dash", "sh", "sleep"}
    assert not any(b"strangers_work" in open(f"oprofile_data/samples/current/saved/{name}", "rb").read()
                   for name in os.listdir("oprofile_data/samples/current/saved"))


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_a_plain_user_is_told_how_much_short_lived_tasks_took(plain_user, kind):
    done = run(*plain_user, "-e", SLOW_CLOCK, build(SHORT_TASKS), kind)
    for text in (done.stderr, run("opreport", "--format=csv").stderr):
        missing, total = unsampled_time(text, "short-lived")
        assert missing > 0.3 * total and 0.6 * total < missing + 2.04 * counts().total() < 1.05 * total


def test_a_plain_user_is_told_of_children_that_nobody_waits_for(plain_user):
    done = run(*plain_user, "-e", SLOW_CLOCK, "sh", "-c", f"({build(SHORT_TASKS)} threads &) | cat")
    missing, total = unsampled_time(done.stderr, "short-lived")
    assert total > 1200 and missing > 0.3 * total


def test_a_plain_user_hears_nothing_when_all_was_sampled(plain_user):
    done = run(*plain_user, "sh", "-c", f"{burner('work')}; ./app")
    assert "unsampled" not in done.stderr + run("opreport").stderr


def test_a_plain_user_is_told_of_kernel_time_unless_they_left_it_out(plain_user):
    job = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=300"]
    assert "unsampled" not in run(*plain_user, "-e", f"{CLOCK}:0:0:1", *job).stderr
    text = run(*plain_user, *job).stderr
    if "Kernel time was not sampled" in run("opreport", status=None).stdout or "unsampled" in text:
        missing, total = unsampled_time(text, "in the kernel")
        assert missing > 0.8 * total
    else:
        assert counts("kernel").total() > 0.8 * counts().total()


def build_set_id_job():
    burner("plain_work", "plain"), burner("marked_work", "marked")
    os.chown("marked", 0, 1)
    os.chmod("marked", 0o2755)
    return ["sh", "-c", "./plain; ./marked"]


def test_a_set_id_child_is_sampled():
    run("operf", "-e", CLOCK, *build_set_id_job())
    assert [shares()[name] for name in ("plain_work", "marked_work")] == pytest.approx([50, 50], abs=10)


def test_a_plain_user_is_told_of_a_set_id_child(plain_user):
    done = run(*plain_user, "-e", CLOCK, *build_set_id_job())
    assert list(unsampled_time(done.stderr, "set-group-ID")) == pytest.approx([300, 600], rel=0.2)


def test_ocount_tells_of_a_set_id_child():
    job = build_set_id_job()
    assert "set-group-ID" in run("ocount", "-e", "task-clock", *job).stderr
    assert run("ocount", "-e", "task-clock", "sh", "-c", "./plain; for i in $(seq 200); do /bin/true; done").stderr == ""


@pytest.mark.parametrize("unwind", ["auto", "fp"])
def test_a_plain_user_gets_stacks(plain_user, unwind):
    app = build('KEEP void hot(void) { BURN(0.2); }\nKEEP void mid(void) { hot(); __asm__ volatile(""); }\nint main(void) { mid(); }',
                "app", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls")
    run(*plain_user, "-g", f"--unwind={unwind}", app)
    assert sum(count for stack, count in stacks().items() if "main;mid;hot" in stack) > 0.9 * stacks().total()


@pytest.mark.parametrize("loop_ms", [0.5, 1, 2, 4, 10])
def test_a_loop_that_runs_by_the_clock_comes_out_right_by_default(loop_ms):
    # The phase is read off the clock, so that it holds on a busy machine too.
    run("operf", build(f"""static const long period = {int(loop_ms * 1e6)};
        static int is_early(void) {{ struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_nsec % period < period * 3 / 10; }}
        KEEP void early(void) {{ for (volatile int i = 0; i < 2000; i = i + 1); }}
        KEEP void late(void) {{ for (volatile int i = 0; i < 2001; i = i + 1); }}
        int main(void) {{
            while (cpu_seconds() < 0.7)
                for (int i = 0; i < 100; i++) is_early() ? early() : late();
        }}"""))
    found = counts()
    assert 100 * found["early"] / (found["early"] + found["late"]) == pytest.approx(30, abs=9)


def test_a_period_that_the_user_names_is_kept():
    run("operf", "-e", "cpu-clock:1000000", burner("work", seconds=0.05))
    assert "count 1000000\n" in run("opreport").stdout
