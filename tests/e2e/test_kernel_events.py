"""Tracepoints, weights and irq-time. kprobes and interrupt handlers with a known cost are in tests/board."""
import re
from collections import Counter
from pathlib import Path

import pytest
from support import BIN, NOBODY, build, lost_samples, parse_csv, refused, rows, run, sh, stacks

pytestmark = pytest.mark.usefixtures("live")
WRITES = """#include <fcntl.h>
    #include <unistd.h>
    static char block[1000];
    static int sink;
    KEEP void write_small(void) { for (int i = 0; i < 3000; i++) if (write(sink, block, 10) < 0) _exit(1); }
    KEEP void write_large(void) { for (int i = 0; i < 1000; i++) if (write(sink, block, 1000) < 0) _exit(1); }
    int main(void) { sink = open("/dev/null", O_WRONLY); write_small(); write_large(); return write(-1, block, 0) != -1; }"""
ALLOCATIONS = """#include <stdlib.h>
    void* volatile kept;
    KEEP void allocate_small(void) { for (int i = 0; i < 1000; i++) { kept = malloc(24); free(kept); } }
    KEEP void allocate_large(void) { for (int i = 0; i < 10; i++) { kept = malloc(5000); free(kept); } }
    int main(void) { allocate_small(); allocate_large(); kept = malloc(-(size_t)(kept != 0)); return 0; }"""


def totals(*terms):
    found = rows(*terms)
    return sum(int(row["samples"]) for row in found), sum(int(row["value"]) for row in found), {row["unit"] for row in found}


def below(function, *terms):
    return sum(amount for stack, amount in stacks(*terms).items() if function in stack.split(";"))


@pytest.mark.parametrize("spelling", ["syscalls:sys_enter_write", " Syscalls:SYS_ENTER_WRITE:1 "])
def test_every_hit_of_a_tracepoint_is_counted(spelling):
    run("operf", "-e", spelling, build(WRITES))
    assert totals("event:syscalls:sys_enter_write") == (4001, 4001, {"events"})


def test_a_tracepoint_takes_a_count():
    run("operf", "-e", "syscalls:sys_enter_write:100", "taskset", "-c", "0", build(WRITES))
    samples, value, _ = totals()
    assert value == 100 * samples and value == pytest.approx(4001, abs=200)


def test_a_field_is_the_weight():
    run("operf", "-g", "--stack-size=4K", "--buffer-size=20000", "-e", "syscalls:sys_enter_write", "--weight=COUNT", build(WRITES))
    assert totals() == (4001, 1_030_000, {"bytes"})
    assert (below("write_small"), below("write_large")) == (30_000, 1_000_000)


def test_an_error_code_weighs_nothing():
    run("operf", "-e", "syscalls:sys_exit_write", "--weight=ret", build(WRITES))
    assert totals()[:2] == (4001, 1_030_000)


def test_kernel_allocations_are_weighed_in_bytes():
    run("operf", "-g", "-e", "kmem:kmalloc", "--weight=bytes_alloc", "ls", "-R", "/proc/self/")
    samples, value, units = totals()
    assert units == {"bytes"} and value >= 8 * samples > 0


def test_a_tracepoint_that_counts_an_amount_gives_one_sample_for_each_hit():
    run("operf", "-e", "sched:sched_stat_runtime", "--weight=runtime", build("int main(void) { BURN(0.3); return 0; }"))
    samples, value, units = totals()
    assert units == {"ns"} and value > 150e6 and samples < 20_000 and lost_samples() == 0


def test_an_argument_of_malloc_gives_an_allocation_profile():
    libc = re.search(r"/\S+/libc\.so\.6", sh("ldd /bin/sh"))[0]
    run("operf", "-g", "--buffer-size=16000", "--stack-size=8K", f"--probe={libc}:malloc", "--weight=arg1", build(ALLOCATIONS))
    assert (below("allocate_small"), below("allocate_large")) == (24_000, 50_000)
    _, value, units = totals()
    assert units == {"bytes"} and value < 100_000, "the request for SIZE_MAX bytes weighs nothing"


def test_the_daemon_takes_tracepoints_and_weights(daemon):
    app = build(WRITES)
    run("opcontrol", "--event=syscalls:sys_enter_write", "--weight=count", "--separate=kernel", f"--image={app}", "--start")
    run(app)
    run("opcontrol", "--dump")
    assert totals() == (4001, 1_030_000, {"bytes"})


def test_ocount_counts_a_tracepoint():
    said = run("ocount", "-b", "-e", "syscalls:sys_enter_write", build(WRITES)).stdout
    assert "syscalls:sys_enter_write,4001," in said


def test_ophelp_lists_tracepoints_and_their_fields():
    assert "\nsched:sched_switch: " in run("ophelp").stdout
    listed = run("ophelp", "kmem:kmallo*").stdout
    assert "kmem:kmalloc: " in listed and "bytes_alloc" in listed and "sched" not in listed
    assert "\nirq-time: " in run("ophelp").stdout
    run("ophelp", "-e", "sched:sched_switch", "irq-time")
    refused("ophelp", "nothing:*", saying=["no tracepoint matches"])


@pytest.mark.parametrize("tool", ["operf", "ocount"])
@pytest.mark.parametrize("typed", ["syscalls:sys_enter_wirte", "syscall:sys_enter_write"])
def test_a_wrong_name_gets_the_nearest(tool, typed):
    refused(tool, "-e", typed, "true", saying=[f"unknown tracepoint {typed}", "syscalls:sys_enter_write"])


@pytest.mark.parametrize("words, saying", [
    (["-e", "kmem:kmalloc", "--weight=bytes"], "bytes_alloc"),
    (["-e", "sched:sched_switch", "--weight=prev_comm"], "no number"),
    (["--weight=arg1"], "applies to none"),
    (["--probe=./app:main", "--weight=arg0"], "give arg1 to"),
    (["-e", "cpu-clock:fast"], "give a number"),
    (["-e", "wall"], "give --wall"),
    (["-e", "irq-time:1000"], "takes no count")])
def test_wrong_usage_is_explained(words, saying):
    build("int main(void) { return 0; }")
    refused("operf", *words, "true", status=2, saying=[saying])


def test_a_plain_user_is_told_why_there_are_no_tracepoints(work):
    work.chmod(0o777)
    Path("profiler").write_bytes((BIN / "operf").read_bytes())
    Path("profiler").chmod(0o755)
    for event in ("sched:sched_switch", "irq-time"):
        refused(*NOBODY, "./profiler", "-e", event, "true", saying=["as root"])


def test_tracefs_is_mounted_where_nobody_sees_it():
    """The namespace's mounts are shared, as systemd has them, so that one which is not private would show."""
    script = f"""mount --make-rshared /
        umount /sys/kernel/tracing 2> /dev/null || true
        {BIN}/operf -e syscalls:sys_enter_write sh -c 'cat /proc/self/mounts /proc/$PPID/mounts'
        cat /proc/self/mounts"""
    assert "/sys/kernel/tracing " not in run("unshare", "--mount", "sh", "-ec", script).stdout
    assert totals()[0] > 0


def softirq_runs(name):
    line = next(line for line in Path("/proc/softirqs").read_text().splitlines() if line.split()[0] == f"{name}:")
    return sum(map(int, line.split()[1:]))


def test_irq_time_has_each_run_of_a_softirq_under_its_function():
    sends = build("""#include <arpa/inet.h>
        int main(void) {
            struct sockaddr_in own = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
            socklen_t size = sizeof own;
            char byte = 0;
            const int s = socket(AF_INET, SOCK_DGRAM, 0);
            if (bind(s, &own, size) || getsockname(s, &own, &size)) return 1;
            for (int i = 0; i < 2000; i++) if (sendto(s, &byte, 1, 0, &own, size) != 1 || recv(s, &byte, 1, 0) != 1) return 1;
            return 0;
        }""")
    before = softirq_runs("NET_RX")
    run("operf", "-e", "irq-time", sends)
    in_all = softirq_runs("NET_RX") - before
    [row] = rows("-l", "label:thread=NET_RX softirq")
    assert row["symbol"] == "net_rx_action" and row["unit"] == "ns"
    assert 2000 <= int(row["samples"]) <= in_all and int(row["value"]) > 100 * 2000


def test_irq_time_names_the_handler_of_a_device():
    run("operf", "-e", "irq-time", "dd", "if=/dev/zero", "of=synced", "bs=64k", "count=50", "oflag=sync")
    names = {word for line in Path("/proc/interrupts").read_text().splitlines() for word in line.replace(",", " ").split()[-2:]}
    of_devices = Counter(row["symbol"] for row in parse_csv(run("opreport", "-l", "--by=thread", "--format=csv").stdout) if row["thread"] in names)
    assert of_devices and all(f" {symbol}\n" in Path("/proc/kallsyms").read_text() for symbol in of_devices)
