"""The JVMTI agent, on a Java program whose split is known."""
import contextlib
import os
import re
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from support import BIN, CLOCK, ROOM_FOR_STACKS, TOP, counts, counts_so_far, rows, run, stacks, start, wait_until

pytestmark = pytest.mark.usefixtures("live")
AGENT = BIN.parent / "lib/libjvmti_oprofile.so"
SOURCES = TOP / "tests/agents"
# checkout() is compiled during the warm-up, and its three callees are inlined into it.
KNOWN_INLINING = ["-Xbatch", "-XX:-TieredCompilation", "-XX:CompileThreshold=100", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,shop.Shop::checkout",
                  *(f"-XX:CompileCommand=inline,shop.Shop::{name}" for name in ("price", "tax", "ship"))]
SPLIT = {"price": 50, "tax": 25, "ship": 25}


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    run("javac", "-d", folder, SOURCES / "shop/Shop.java")
    return folder


@contextlib.contextmanager
def warm_shop(*words):
    environment = os.environ | {"JITDUMPDIR": os.getcwd(), "LD_LIBRARY_PATH": str(AGENT.parent)}
    with start(*words, *KNOWN_INLINING, "shop.Shop", stdout=subprocess.PIPE, text=True, env=environment) as job:
        try:
            assert "warm\n" in job.stdout  # the JVM prints its warnings there too
            yield job
        finally:
            Path("stop").touch()
            job.communicate()
    assert job.returncode == 0


def method_in(name):
    """"price" for a method of Shop, and any other name as it is."""
    found = re.search(r"shop.Shop.(\w+)\(", name)
    return found[1] if found else name


def by_method(found):
    methods = Counter()
    for name, count in found.items():
        methods[method_in(name)] += count
    return methods


def wait_for_names():
    """They come while the JVM runs."""
    wait_until(lambda: by_method(counts_so_far())["checkout"] > 1000)


def assert_shops_split(found):
    total = sum(found[name] for name in SPLIT)
    assert total > 900 and {name: 100 * found[name] / total for name in SPLIT} == pytest.approx(SPLIT, abs=9), found


def test_methods_lines_inlining_and_stacks(classes):
    with warm_shop("operf", "-g", "-e", CLOCK, ROOM_FOR_STACKS, "--flush-interval=0.3",
                   "java", "-agentlib:jvmti_oprofile", "-XX:+PreserveFramePointer", "-cp", classes):
        wait_for_names()

    listing = run("opannotate", "--source", f"--search-dirs={SOURCES}").stdout
    assert_shops_split({name: int(count) for count, name in re.findall(r"^ *(\d+) .*// (\w+)'s line", listing, re.M)})

    hosts = {"price": ["checkout"], "tax": ["price", "checkout"], "ship": ["checkout"]}
    inlined = Counter()
    for row in rows("--inline"):
        if [method_in(host) for host in row["inlined_in"].split(" in ")] == hosts.get(method_in(row["symbol"])):
            inlined[method_in(row["symbol"])] += int(row["samples"])
    assert_shops_split(inlined)

    ends = {"price": ";checkout;price", "tax": ";checkout;price;tax", "ship": ";checkout;ship"}
    whole = Counter()
    for stack, count in stacks("--inline").items():
        frames = [method_in(frame) for frame in stack.split(";")]
        if {"JavaMain", "call_stub", "Interpreter"} <= set(frames) and ";".join(frames).endswith(ends.get(frames[-1], "?")):
            whole[frames[-1]] += count
    assert whole.total() > 0.5 * inlined.total() and set(whole) == set(SPLIT), whole

    assert [method_in(row["symbol"]) for row in rows("-l", "--merge=tiers", "-i", "*Shop*checkout*")] == ["checkout"]


def test_stacks_without_frame_pointers_are_marked(classes):
    # The frame pointer still leads to the interpreted main(), past the compiled serve().
    with warm_shop("operf", "-g", "-e", CLOCK, ROOM_FOR_STACKS, "--flush-interval=0.3", "java", "-agentlib:jvmti_oprofile", "-cp", classes):
        wait_for_names()
    found = stacks()
    compiled = [[method_in(frame) for frame in stack.split(";")] for stack in found if "Shop.checkout" in stack]
    assert compiled and all(frames[1:3] == ["[truncated]", "checkout"] for frames in compiled), compiled
    assert any(re.search(";JavaMain;.*;call_stub;Interpreter", stack) for stack in found), found
    assert "start java with -XX:+PreserveFramePointer" in run("opreport", "--explain").stdout


def test_attaching_to_a_running_jvm(classes):
    with warm_shop("java", "-XX:+StartAttachListener", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints", "-cp", classes) as jvm:
        for _ in range(2):
            assert "return code: 0" in run("jcmd", jvm.pid, "JVMTI.agent_load", AGENT).stdout
        with start("operf", "-e", CLOCK, "--flush-interval=0.3", "-p", jvm.pid) as collector:
            try:
                wait_for_names()
            finally:
                collector.send_signal(signal.SIGINT)
    assert_shops_split(by_method(counts("--inline")))
    [dump] = Path().glob("opagent-*/jit-*.dump")
    assert dump.read_bytes().count(b"\0Interpreter\0") == 1


def test_names_are_utf8():
    # The JVM's own encoding differs above U+FFFF. The agent hears of a method a moment after it is compiled.
    Path("Wide.java").write_text(r"""public class Wide {
        static void gr\u00f6\ud835\udcb3e() {}
        public static void main(String[] arguments) throws Exception {
            while (!new java.io.File("stop").exists()) { gr\u00f6\ud835\udcb3e(); Thread.sleep(10); }
        }
    }""")
    run("javac", "Wide.java")
    words = ["java", f"-agentpath:{AGENT}", "-Xcomp", "-XX:CompileCommand=quiet", "-XX:CompileCommand=compileonly,Wide::gr*", "-cp", ".", "Wide"]
    name = "LWide;gr\u00f6\U0001d4b3e()V\0".encode()
    with start(*words, env=os.environ | {"JITDUMPDIR": os.getcwd()}):
        try:
            wait_until(lambda: any(name in dump.read_bytes() for dump in Path().glob("opagent-*/jit-*.dump")))
        finally:
            Path("stop").touch()


def test_the_jvm_runs_on_if_there_can_be_no_dump():
    done = run("java", f"-agentpath:{AGENT}", "-version", env=os.environ | {"JITDUMPDIR": "absent"})
    assert "set JITDUMPDIR" in done.stderr
