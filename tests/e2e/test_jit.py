"""JIT code, from real runtimes and from a program that announces its own."""
import re
from pathlib import Path

import pytest
from support import build, burned, counts, most_of, profile, rows, run, shares, stacks

pytestmark = pytest.mark.usefixtures("live")
SCRIPT = "function hot(n) {\n  let x = 1;\n  for (let i = 0; i < n; i++) x = (x * 31 + i) % 1000003;\n  return x;\n}\nfor (let call = 0; call < 200; call++) hot(1e6);\n"
HOT = r"\bhot\b"  # and not V8's Snapshot


def in_container(script):
    """With a /tmp and pids of its own; the current folder stays reachable."""
    return ["unshare", "-m", "-p", "-f", "--mount-proc", "sh", "-ec", f"mount -t tmpfs none /tmp; {script}"]


def share_of(pattern):
    """Leaves out the kernel, whose part depends on how much of the runtime it must read from the disk."""
    return sum(share for name, share in shares("image-exclude:kernel").items() if re.search(pattern, name))


def test_node_perf_map():
    profile("-g", *in_container(f"cd /tmp; node --perf-basic-prof -e '{SCRIPT}'"))
    assert share_of(HOT) > 60
    hot = {stack: count for stack, count in stacks().items() if re.search(HOT, stack)}
    assert sum(count for stack, count in hot.items() if "node::Start" in stack) > 0.95 * sum(hot.values())


def test_node_jitdump():
    Path("hot.js").write_text(SCRIPT)
    profile("node", "--perf-prof", "hot.js")
    assert share_of(HOT) > 60
    on_the_loop = re.search(r"^ *(\d+) +[\d.]+ :  for \(let i", run("opannotate", "-s", "-i", "*hot*").stdout, re.M)[1]
    assert int(on_the_loop) > 0.5 * counts("-i", "*hot*").total()
    assert "imul" in run("opannotate", "-a", "-i", "*hot*").stdout


def test_java_writes_its_map_at_exit():
    Path("Hot.java").write_text("public class Hot { static long spin(long x) { for (int i = 0; i < 100000; i++) x = x * 31 % 1000003 + i; return x; }"
                                "public static void main(String[] a) { long x = 0; for (int call = 0; call < 3000; call++) x = spin(x); } }")
    run("javac", "Hot.java")
    profile("--flush-interval=0.3", *in_container("cp Hot.class /tmp; cd /tmp; java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:CompileCommand=dontinline,Hot::spin Hot"))
    assert share_of("Hot.spin") > 60


@pytest.mark.parametrize("announce", ["map", "dump"])
@pytest.mark.parametrize("memory", ["anonymous", "memfd"])
def test_addresses_reused_over_time(announce, memory):
    build("jit.c")
    profile(*in_container(f"./app {announce} {memory}"))
    found = counts()
    if announce == "dump":
        assert (found["first"], found["second"]) == (burned(0.2), burned(0.4))
        return
    # A map has no times, so the samples between the collector's looks before and after the change get no name.
    unnamed = sum(count for name, count in found.items() if re.search("^anon |memfd:|/dev/zero", name))
    assert found["first"] + unnamed + found["second"] == burned(0.6)
    assert 50 < found["first"] < 233 and 200 < found["second"] < 441


@pytest.mark.parametrize("then", ["true", "sleep 0.3"])
def test_a_maps_last_line_needs_no_newline(then):
    build("""#include <stdio.h>
        #include <string.h>
        #include <sys/mman.h>
        #include <unistd.h>
        int main(void) {
            char path[64], *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            memcpy(code, "\\x48\\xff\\xcf\\x75\\xfb\\xc3", 6);
            sprintf(path, "/tmp/perf-%d.map", getpid());
            FILE* map = fopen(path, "w");
            fprintf(map, "%lx 6 count_down", (long)code), fclose(map);
            REPEAT_FOR(0.3) ((void (*)(long))code)(1000000);
        }""")
    profile(*in_container(f"./app; {then}"))
    assert counts()["count_down"] > most_of(0.3)


@pytest.mark.parametrize("plant, reason", [("mkfifo $m", "regular"), ("ln -s /etc/passwd $m", "symbolic link"), ("touch $m; chown 1 $m", "owner"),
                                           ("truncate -s 1G $m", "limit"), ("cp /etc/passwd $m", "START SIZE NAME")])
def test_maps_that_are_not_to_be_trusted(plant, reason):
    build("jit.c")
    profile(*in_container(f"m=/tmp/perf-$$.map; {plant}; exec ./app nothing anonymous"))
    assert rows("-l")[0]["symbol"].startswith("anon (tgid:") and reason in run("opreport", "-l").stderr


def test_bpf_programs():
    app = build("""#include <linux/bpf.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        int main(void) {
            struct bpf_insn code[2002] = {{0xb7, 0, 0, 0, 1}};
            for (int i = 1; i < 2001; i++) code[i] = (struct bpf_insn){0x27, 0, 0, 0, 3};
            code[2001].code = 0x95;
            union bpf_attr load = {.prog_type = BPF_PROG_TYPE_SOCKET_FILTER, .insn_cnt = 2002, .insns = (long)code, .license = (long)"GPL", .prog_name = "spinner"};
            char packet[64] = {0};
            union bpf_attr test = {.test = {syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof load), 0, 64, 0, (long)packet, 0, 100000}};
            return syscall(SYS_bpf, BPF_PROG_TEST_RUN, &test, sizeof test) != 0;
        }""")
    profile(app)
    assert rows("-l")[0]["image"] == "[bpf]" and rows("-l")[0]["symbol"].endswith("_spinner")


@pytest.mark.parametrize("then", ["pthread_t t; pthread_create(&t, 0, compile, 0); pthread_join(t, 0);", "compile(0); if (fork()) return !wait(0);"])
def test_code_from_a_thread_that_has_gone_or_from_the_parent(then):
    build("""#include <pthread.h>
        #include <stdio.h>
        #include <string.h>
        #include <sys/mman.h>
        #include <sys/wait.h>
        #include <unistd.h>
        static void (*code)(long);
        static void* compile(void* p) {
            char path[64];
            code = memcpy(mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), "\\x48\\xff\\xcf\\x75\\xfb\\xc3", 6);
            sprintf(path, "/tmp/perf-%d.map", getpid());
            FILE* map = fopen(path, "w");
            fprintf(map, "%p 6 compiled\\n", code);
            fclose(map);
            return p;
        }
        int main(void) { """ + then + " REPEAT_FOR(0.3) code(1000000); }")
    profile(*in_container("./app"))
    assert counts()["compiled"] > most_of(0.3)
