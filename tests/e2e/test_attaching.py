"""operf -p with --children, --duration and -F."""
import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import build, burned, burner, counts, refused, rows, run, start, wait_until

pytestmark = pytest.mark.usefixtures("live")
# 1,000 threads wait, while others keep starting. After SIGUSR1 each of them, and each one that it starts then, calls getppid once.
CROWD = """#include <pthread.h>
    #include <signal.h>
    #include <stdio.h>
    #include <sys/syscall.h>
    #include <unistd.h>
    static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
    static volatile sig_atomic_t is_told;
    static pthread_t threads[20000];
    static void tell(int signal) { is_told = 1; }
    static void* call(void* unused) { syscall(SYS_getppid); return 0; }
    static void* wait_and_call(void* unused) {
        pthread_t child;
        pthread_rwlock_rdlock(&gate);
        pthread_create(&child, 0, call, 0);
        pthread_join(child, 0);
        return call(0);
    }
    int main(void) {
        pthread_attr_t small;
        int count = 0;
        signal(SIGUSR1, tell);
        pthread_attr_init(&small);
        pthread_attr_setstacksize(&small, 65536);
        pthread_rwlock_wrlock(&gate);
        while (!is_told) {
            if (count < 6000 && pthread_create(&threads[count], &small, wait_and_call, 0) == 0) count++;
            if (count == 1000) { puts("ready"); fflush(stdout); }
            if (count >= 1000) usleep(1000);
        }
        pthread_rwlock_unlock(&gate);
        for (int i = 0; i < count; i++) pthread_join(threads[i], 0);
        printf("%d\\n", 2 * count);
        return 0;
    }"""


@contextmanager
def running(*words, **options):
    process = start(*words, start_new_session=True, **options)
    try:
        yield process
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_children_that_exist_already_are_sampled_on_request():
    burner("work", "worker", seconds=600)
    with running("sh", "-c", "sh -c './worker; true' & wait") as server:
        wait_until(lambda: run("pgrep", "-g", str(server.pid), "worker", status=None).returncode == 0)
        run("operf", "-p", str(server.pid), "--children", "--duration=1")
        assert counts()["work"] > 0
        said = run("operf", "-p", str(server.pid), "--duration=0.2").stderr
        assert ": 0 samples" in said and "2 running child processes are left out" in said
        assert server.poll() is None


def test_threads_that_start_while_it_attaches_are_counted_once():
    with running(build(CROWD), stdout=subprocess.PIPE, text=True) as crowd:
        assert crowd.stdout.readline() == "ready\n"
        with open("said", "w") as said:
            profiler = start("operf", "-e", "syscalls:sys_enter_getppid", "--buffer-size=100000", "-p", str(crowd.pid), stderr=said)
        wait_until(lambda: "Profiler started" in Path("said").read_text() or profiler.poll() is not None)
        crowd.send_signal(signal.SIGUSR1)
        calls = int(crowd.communicate()[0])
        assert profiler.wait() == 0
    assert sum(int(row["samples"]) for row in rows()) == calls


def test_a_command_outlives_the_duration_and_gives_its_status():
    done = run("operf", "--duration=0.2", "sh", "-c", "until grep -q Samples oprofile_data/samples/operf.log; do sleep 0.05; done 2> /dev/null; exit 7",
               status=7)
    assert "Profiling done" in done.stderr


def test_a_frequency_sets_the_period_of_a_clock():
    app = burner("work")
    run("operf", "-F", "1000", "-e", "cpu-clock", app)
    assert counts()["work"] == burned(0.3)
    run("operf", "--wall", "-F", "250", app)
    assert {row["count"] for row in rows("event:cpu-clock")} == {"4000000"}


def test_at_a_frequency_the_values_of_another_event_add_up_to_its_count():
    touches = build("""#include <sys/mman.h>
        int main(void) {
            for (int i = 0; i < 100000; i++) {
                volatile char* page = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
                *page = 1;
                munmap((void*)page, 4096);
            }
            return 0;
        }""")
    run("operf", "-F", "500", "-e", "page-faults", touches)
    found = rows()
    assert sum(int(row["samples"]) for row in found) < 50_000 < sum(int(row["value"]) for row in found) < 200_000


@pytest.mark.parametrize("words, saying", [(["--duration=soon"], "give seconds"), (["--duration=0"], "give seconds"), (["-F", "0"], "-F"),
                                           (["-F", "99", "-e", "cpu-clock:100000"], "applies to none"), (["--children"], "needs --pid")])
def test_wrong_usage_is_explained(words, saying):
    refused("operf", *words, "true", status=2, saying=[saying])
