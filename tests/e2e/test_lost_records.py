"""After records of mappings and tasks were lost, a sample has its right name or none."""
import os
import select
import signal
import subprocess

import pytest
from support import CLOCK, build, burner, counts, counts_so_far, most_of, own_programs, run, start, wait_until

pytestmark = pytest.mark.usefixtures("live")
# It obeys a letter at a time. Each library is loaded at the address of the one before.
HOST = """#include <dlfcn.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <sys/mman.h>
    #include <unistd.h>
    KEEP void own_work(void) { BURN(0.1); }
    int main(void) {
        void* library = 0;
        for (int c; (c = getchar()) != EOF;) {
            char name[] = {c, c, c, c, 0}, path[] = {'.', '/', c, '.', 's', 'o', 0};
            if (c == 'f') for (int i = 0; i < 8000; i++) munmap(mmap(0, 4096, 5, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
            if (c >= 'a' && c <= 'c' && library) dlclose(library);
            if (c >= 'a' && c <= 'c') library = dlopen(path, RTLD_NOW), dlsym(library, name);
            if (c == 'w') ((void (*)(void))dlsym(library, "work"))();
            if (c == 'o') own_work();
            if (c == 'x' && !fork()) execl("./child", "child", NULL);
            if (c == '.') puts("done"), fflush(stdout);
        }
    }"""


@pytest.fixture
def host():
    for letter in "abc":
        build(f"KEEP void {letter * 4}(void) {{ BURN(0.2); }}\nvoid work(void) {{ {letter * 4}(); }}", f"{letter}.so", "-shared", "-fPIC")
    with start("taskset", "1", build(HOST), stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        yield process


def tell(host, letters):
    host.stdin.write(letters.encode() + b".")
    assert host.stdout.readline() == b"done\n"


def while_stopped(pid, host, letters):
    os.kill(pid, signal.SIGSTOP)
    tell(host, letters)
    os.kill(pid, signal.SIGCONT)


@pytest.mark.parametrize("missed", ["bwc", "bwa"])
def test_samples_in_the_gap_get_neither_an_earlier_nor_a_later_name(daemon, host, missed):
    tell(host, "a")
    run("opcontrol", "--start")
    while_stopped(daemon(), host, f"f{missed}o")
    run("opcontrol", "--dump")
    found = counts(f"{own_programs()},(unknown)")
    assert found["aaaa"] == found["cccc"] == 0
    assert found["(unknown)"] > most_of(0.2) and found["own_work"] > most_of(0.1)
    assert "mappings were lost" in run("opreport").stderr

    tell(host, "w")
    run("opcontrol", "--dump")
    assert counts(own_programs())[missed[-1] * 4] > most_of(0.2)


def test_a_library_that_never_runs_gets_no_samples_while_the_collector_stalls(host):
    operf = start("operf", "-e", CLOCK, "-p", host.pid, stderr=subprocess.PIPE)
    operf.stderr.readline()
    while_stopped(operf.pid, host, "afbw")  # one loss is certain, and the others come as they may
    for _ in range(3):
        host.stdin.write(b"afbw" * 2 + b".")
        while not select.select([host.stdout], [], [], 0.03)[0]:
            operf.send_signal(signal.SIGSTOP)
            run("taskset", "1", "sleep", "0.1")  # its short records may fit where mappings do not
            operf.send_signal(signal.SIGCONT)
        host.stdout.readline()
    operf.terminate()
    assert operf.wait(60) == 0
    assert counts()["aaaa"] == 0 and counts()["(unknown)"] > 0 and counts()["bbbb"] + counts()["(unknown)"] > most_of(7 * 0.2)


def test_a_larger_buffer_loses_nothing(daemon, host):
    tell(host, "a")
    run("opcontrol", "--start", f"--buffer-size={10000 * os.cpu_count()}")
    while_stopped(daemon(), host, "fbwc")
    run("opcontrol", "--dump")
    assert counts(own_programs())["bbbb"] > most_of(0.2) and "lost" not in run("opreport").stderr


def test_a_child_whose_fork_was_lost_still_belongs_to_the_job(host):
    build("""#include <signal.h>
        #include <sys/prctl.h>
        KEEP void childs_work(void) { BURN(60); }
        int main(void) { prctl(PR_SET_PDEATHSIG, SIGKILL); childs_work(); }""", "child")
    stranger = start(burner("strangers_work", "other", seconds=60))
    operf = start("operf", "-e", CLOCK, "--flush-interval=0.1", "-p", host.pid, stderr=subprocess.PIPE)
    try:
        operf.stderr.readline()
        while_stopped(operf.pid, host, "fx")
        wait_until(lambda: counts_so_far()["childs_work"] > 200)
    finally:
        operf.terminate()
        stranger.kill()
    assert operf.wait(60) == 0 and stranger.wait() == -signal.SIGKILL
    assert counts()["strangers_work"] == 0
