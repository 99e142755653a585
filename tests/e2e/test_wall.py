"""What operf --wall records, beside what the workload measured itself."""
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from support import BIN, NOBODY, build, cgroups, counts, own_programs, rows, run, stacks, start, stolen_ms, thread_times, values, wait_until

pytestmark = pytest.mark.usefixtures("live")
MILLISECOND = 1e6


class Recording:
    def __init__(self, *words, profiler=("operf",)):
        app = build("waits.c")
        stolen_before = stolen_ms()
        done = run(*profiler, "--wall", *[word for word in words if word.startswith("-")], app,
                   *[word for word in words if not word.startswith("-")])
        self.stolen = (stolen_ms() - stolen_before + 10) * MILLISECOND
        self.said = done.stderr
        self.threads = thread_times(done.stdout)

    def about(self, nanoseconds):
        """While the host has the CPU, a running thread gets no samples and no switch."""
        return pytest.approx(nanoseconds, abs=0.03 * nanoseconds + 5 * MILLISECOND + self.stolen)


def waiting_in(function, *terms):
    return sum(value for stack, value in stacks("event:off-cpu", *terms).items() if function in stack.split(";"))


def assert_lives_add_up(recorded):
    accounted = values(by="thread")
    for name, measured in recorded.threads.items():
        assert accounted[name] == recorded.about(measured.life), name


def test_a_wait_weighs_its_length():
    recorded = Recording("sleep")
    assert waiting_in("wait_for_one_second") == recorded.about(recorded.threads["long"].waited)
    short_ones = values("label:thread=short", by="symbol").total()
    assert short_ones == recorded.about(recorded.threads["short"].life)
    assert waiting_in("wait_for_500_milliseconds_singly") >= 490 * MILLISECOND
    assert_lives_add_up(recorded)
    assert not [stack for stack in stacks("event:off-cpu", "label:thread=long,short") if "[truncated]" in stack]


def test_a_wait_is_shown_at_the_users_line_and_not_in_the_scheduler():
    Recording("sleep")
    assert values("event:off-cpu", "label:thread=long", by="symbol").most_common(1)[0][0] == "wait_for_one_second"
    listing = run("opannotate", "--source", "event:off-cpu", "label:thread=long", "./app").stdout
    counts_before_line = next(line for line in listing.splitlines() if "the long wait" in line).partition(":")[0]
    assert float(counts_before_line.split()[-1]) > 90


# BPF programs keep the tracepoints from telling that this process is woken and gets a CPU.
WITHHELD_ENDS = """#include <linux/bpf.h>
    #include <linux/perf_event.h>
    #include <sys/ioctl.h>
    #include <sys/syscall.h>
    #include <unistd.h>
    static int withhold(int tracepoint, short offset_of_pid) {
        struct bpf_insn code[] = {{BPF_LDX | BPF_MEM | BPF_W, 2, 1, offset_of_pid, 0}, {BPF_ALU64 | BPF_MOV, 0, 0, 0, 1},
                                  {BPF_JMP | BPF_JNE, 2, 0, 1, getpid()}, {BPF_ALU64 | BPF_MOV, 0, 0, 0, 0}, {BPF_JMP | BPF_EXIT}};
        union bpf_attr load = {.prog_type = BPF_PROG_TYPE_TRACEPOINT, .insn_cnt = 5, .insns = (long)code, .license = (long)"GPL"};
        struct perf_event_attr hits = {.type = PERF_TYPE_TRACEPOINT, .size = sizeof hits, .config = tracepoint};
        return ioctl(syscall(SYS_perf_event_open, &hits, 0, -1, -1, 0), PERF_EVENT_IOC_SET_BPF, syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof load));
    }
    volatile int naps;
    KEEP void nap_before_a_switch(void) { usleep(100000); ++naps; }
    KEEP void nap_before_work(void) { usleep(200000); ++naps; }
    int main(void) {
        if (withhold(SWITCH) || withhold(WAKING)) return 1;
        nap_before_a_switch();
        nap_before_work();
        BURN(0.05);
    }"""


def id_and_offset(tracepoint, field):
    fields = run("unshare", "-m", "sh", "-ec", f"mount -t tracefs none .; cat $PWD/events/sched/{tracepoint}/format").stdout
    return ",".join(re.search(rf"ID: (\d+).* {field};\s+offset:(\d+)", fields, re.S).groups())


def test_a_wait_keeps_its_stack_and_state_when_the_tracepoints_of_its_end_are_withheld():
    places = [f"-DSWITCH={id_and_offset('sched_switch', 'next_pid')}", f"-DWAKING={id_and_offset('sched_waking', 'pid')}"]
    run("operf", "--wall", build(WITHHELD_ENDS, "app", *places))
    asleep = values("label:state=sleeping", "label:waker=", by="symbol")
    assert asleep["nap_before_a_switch"] > 95 * MILLISECOND and asleep["nap_before_work"] > 195 * MILLISECOND


def test_a_wait_is_shared_between_intervals():
    recorded = Recording("--flush-interval=0.1", "sleep")
    assert_lives_add_up(recorded)
    pieces = rows("-l", "event:off-cpu", "label:thread=long", "label:state=sleeping")
    assert int(pieces[0]["samples"]) > 1
    assert values("event:off-cpu", "label:thread=long", by="waker")["[still waiting]"] > 0


@pytest.mark.parametrize("scenario, waiter, waker, function", [("mutex", "client", "holder", "wait_for_lock"),
                                                               ("pipe", "reader", "writer", "wait_for_pipe")])
def test_the_waker_is_named(scenario, waiter, waker, function):
    recorded = Recording(scenario)
    assert waiting_in(function) == recorded.about(recorded.threads[waiter].waited)
    sleeping = values(f"label:thread={waiter}", "label:state=sleeping", by="waker")
    assert sleeping[waker] > 0.9 * sleeping.total()
    assert_lives_add_up(recorded)


def test_a_sleep_is_ended_by_an_interrupt():
    Recording("sleep")
    wakers = counts("--by=waker", "label:thread=short", "label:state=sleeping", by="waker")
    assert wakers["timer interrupt"] > 0.9 * wakers.total(), wakers


def test_a_waker_outside_the_job_is_named_as_it_is_called_then():
    os.mkfifo("fifo")
    os.symlink("/bin/sh", "outsider")
    profiler = start("operf", "--wall", "cat", "fifo")
    with open("fifo", "w"):
        wait_until(lambda: "pipe_read" in "".join(path.read_text() for path in waiting_places_of_children(profiler.pid)))
        run("sh", "-c", "sleep 0.3; exec ./outsider -c 'echo > fifo'")
    assert profiler.wait() == 0
    assert values("label:state=sleeping", by="waker")["outsider"] > 200 * MILLISECOND


def waiting_places_of_children(pid):
    return [Path(f"/proc/{child}/stack") for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def test_a_wait_for_the_disk_is_uninterruptible():
    recorded = Recording("disk")
    states = values("event:off-cpu", "label:thread=syncer", by="state")
    assert states["uninterruptible"] > 0.9 * (states.total() - states["runnable"]) > 0
    # A fast disk takes a few milliseconds in all, and one page fault elsewhere in the thread can take as long.
    blocked = waiting_in("wait_for_disk") - waiting_in("wait_for_disk", "label:state=runnable")
    assert waiting_in("wait_for_disk", "label:state=uninterruptible") > 0.9 * blocked > 0
    assert values(by="thread")["syncer"] == pytest.approx(recorded.threads["syncer"].life, rel=0.1, abs=30 * MILLISECOND + recorded.stolen)


def test_time_on_the_run_queue_agrees_with_schedstat():
    recorded = Recording("busy")
    assert set(values("event:cpu-clock", by="state")) == {"running"}
    runnable = values("label:state=runnable", by="thread")
    for name, measured in recorded.threads.items():
        assert measured.queued > 300 * MILLISECOND
        assert runnable[name] == recorded.about(measured.queued)
    assert waiting_in("share_one_cpu") > 0.95 * (runnable["left"] + runnable["right"])


def test_totals_stay_right_when_switches_are_many():
    recorded = Recording("ping-pong", "2")
    accounted = values(by="thread")
    for name, measured in recorded.threads.items():
        assert 0.95 * measured.life - recorded.stolen < accounted[name] < 1.05 * measured.life


def test_waits_whose_stacks_were_lost_are_counted_and_explained():
    recorded = Recording("--buffer-size=4", "ping-pong", "1")
    assert values("event:off-cpu", by="thread")["app"] == pytest.approx(recorded.threads["ping"].life, rel=0.3)
    assert values("event:off-cpu", "label:thread=ping,pong", by="symbol")["(no stack)"] > 0
    said = run("opreport", "-l", "event:off-cpu", "label:thread=ping,pong").stderr
    assert "no stack" in said and "switched too often" in said


def test_attaching_shows_both_sides_of_a_deadlock():
    stuck = start(build("deadlock.c"), "600", stdout=subprocess.DEVNULL)
    try:
        wait_until(lambda: [path.read_text().count("futex") > 0 for path in Path(f"/proc/{stuck.pid}/task").glob("*/stack")] == [True] * 3)
        run("operf", "--wall", "-t", "-p", str(stuck.pid), "--duration=0.5")
    finally:
        stuck.kill()
        stuck.wait()
    by_thread = values(by="tid")
    assert len(by_thread) == 3 and min(by_thread.values()) > 490 * MILLISECOND
    assert set(values(by="state")) == {"sleeping"}
    found = stacks("event:off-cpu", "--merge=all")
    for side in ("left_thread;left_wants_right;pthread_mutex_lock", "right_thread;right_wants_left;pthread_mutex_lock"):
        assert any(side in stack and "futex_wait" in stack for stack in found)
    assert not [stack for stack in found if "[truncated]" in stack or "no stack" in stack]


def test_it_works_in_a_pid_namespace():
    recorded = Recording("mutex", profiler=("unshare", "--pid", "--fork", "--mount-proc", "operf"))
    assert values("label:thread=client", "label:state=sleeping", by="waker").most_common(1)[0][0] == "holder"
    assert_lives_add_up(recorded)


def test_a_plain_user_gets_totals_and_long_waits_and_is_told_the_rest(work):
    work.chmod(0o777)
    Path("profiler").write_bytes((BIN / "operf").read_bytes())
    Path("profiler").chmod(0o755)
    recorded = Recording("sleep", profiler=(*NOBODY, "./profiler"))
    assert "no waker" in recorded.said and "as root" in recorded.said
    assert waiting_in("wait_for_one_second") == recorded.about(recorded.threads["long"].waited)
    assert values(by="thread")["short"] > 490 * MILLISECOND
    assert set(values(by="waker")) == {""}


def test_the_daemon_counts_no_waiting_while_it_is_paused(daemon):
    sleeper = start("sleep", "600")
    try:
        wait_until(lambda: "nanosleep" in Path(f"/proc/{sleeper.pid}/stack").read_text())
        run("opcontrol", "--wall", f"--pid={sleeper.pid}", "--start")
        assert "Wall-clock time: yes" in run("opcontrol", "--status").stdout
        run("sleep", "0.2")
        run("opcontrol", "--stop")
        first = values(by="thread")["sleep"]
        run("sleep", "0.2")
        run("opcontrol", "--dump")
        assert values(by="thread")["sleep"] == first > 200 * MILLISECOND
        run("opcontrol", "--start")
        run("sleep", "0.2")
        run("opcontrol", "--dump")
        assert values(by="thread")["sleep"] > first + 200 * MILLISECOND
        assert all("nanosleep" in stack for stack in stacks("event:off-cpu"))
    finally:
        sleeper.send_signal(signal.SIGKILL)
        sleeper.wait()


def test_only_the_threads_of_a_chosen_cgroup_are_timed():
    app = build("waits.c")
    with cgroups("chosen", "chosen-not") as (chosen, other):
        sleepers = [start("sh", "-c", f"echo $$ > {folder}/cgroup.procs; exec {program}")
                    for folder, program in [(chosen, "sleep 600"), (other, "tail -f /dev/null")]]
        try:
            wait_until(lambda: [Path(f"/proc/{one.pid}/comm").read_text() for one in sleepers] == ["sleep\n", "tail\n"])
            run("operf", "--wall", f"--cgroup={chosen}", "sh", "-c", f"echo $$ > {chosen}/cgroup.procs; sleep 0.01; exec {app} pipe")
        finally:
            for one in sleepers:
                one.kill()
                one.wait()
    found = values("event:off-cpu", by="thread")
    assert {"sleep", "reader", "writer"} <= {name for name in found if found[name] > 390 * MILLISECOND}
    assert set(found) <= {"sleep", "reader", "writer", "ending", "app", "sh"}


def test_a_system_wide_recording_has_others_waits_and_not_its_own():
    run("operf", "-s", "--wall", build("waits.c"), "pipe")
    found = values("event:off-cpu", own_programs(), by="thread")
    assert found["reader"] > 390 * MILLISECOND
    assert not [stack for stack in stacks("event:off-cpu", "--include-idle") if "ring_poller" in stack and stack.startswith("operf;")]


def test_a_choice_of_cpus_is_refused():
    assert "on no CPU" in run("operf", "--wall", "--cpu=0", "true", status=2).stderr
