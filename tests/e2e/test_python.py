"""Python's functions in stacks, for workloads/shop.py, which knows where its time goes."""
import re
import shutil
import signal
from pathlib import Path

import pytest
from support import (BIN, CLOCK, NOBODY, ROOM_FOR_STACKS, WORKLOADS, build, counts, most_of, profile, rows, run, runtime, stacks, start, values,
                     wait_until)

pytestmark = pytest.mark.usefixtures("live", "script")
DEBIAN = "/usr/bin/python3"  # stripped, and not position-independent
NO_FRAMES = "show Python's interpreter and not its functions"


@pytest.fixture
def script(work):
    shutil.copy(WORKLOADS / "shop.py", work)


def embedding_program():
    """Here the interpreter is in a library, at another address in each process."""
    source = "int Py_BytesMain(int, char**); int main(int argc, char** argv) { return Py_BytesMain(argc, argv); }"
    return build(source, "app", "-Wl,--no-as-needed", "-l:libpython3.11.so.1.0")


def interpreter(name):
    if name == "library":
        return embedding_program()
    return DEBIAN if name == "debian" else runtime(name)


def samples_through(found, pattern):
    return sum(count for stack, count in found.items() if re.search(f";{pattern};", f"{stack};"))


def counts_by_line(*words):
    listing = run("opannotate", "--source", *words).stdout
    return {line.partition(":")[2]: float(line.split()[0]) for line in listing.splitlines() if line.lstrip()[:1].isdigit()}


def assert_hot_line():
    counted = counts_by_line("-i", "spin")
    assert sum(count for line, count in counted.items() if "the hot line" in line) > 0.7 * sum(counted.values()), counted


@pytest.mark.parametrize("name", ["python3.9", "python3.10", "debian", "library", "python3.12", "python3.13", "python3.14"])
def test_each_kind_of_call_in_each_version(name):
    profile("-g", interpreter(name), "-B", "shop.py", "serve,mixed", "0.3")
    found = stacks()
    chains = ["<module>;serve;Shop.checkout;spin", "<module>;serve;Shop.browse;spin", "<module>;mixed;in_child;spin",
              "<module>;mixed;threads;produce;spin", "Thread._bootstrap_inner;Thread.run;in_thread;spin",
              "<module>;mixed;größe_計算;spin", "mixed;run_coroutine;run;.*;Handle._run;.*run_coroutine.<locals>.respond;spin",
              "run_coroutine.<locals>.pass_on;run_coroutine.<locals>.clean_up;spin", "mixed;sort_in_c;.*ffi_call;.*qsort.*;sort_in_c.<locals>.compare;spin"]
    through = [samples_through(found, chain) for chain in chains]
    assert min(through) > 0, dict(zip(chains, through))
    assert through[0] / (through[0] + through[1]) == pytest.approx(0.75, abs=0.15)
    assert sum(through) > 0.9 * samples_through(found, "spin")
    assert samples_through(found, "mixed;read_zeros;.*;vfs_read") > 0
    assert samples_through(found, "__libc_start_main;.*;<module>;serve") > 0.9 * samples_through(found, "serve")
    assert counts().most_common(1)[0][0] == "spin"
    assert_hot_line()


def test_the_rows_of_stacks_agree_with_the_flat_ones():
    profile("-g", DEBIAN, "shop.py", "serve", "0.2")
    flat = counts()
    assert counts("--inclusive")["spin"] == flat["spin"] > 0
    assert counts("*/shop.py")["spin"] == flat["spin"] <= counts(by="image")["shop.py"]


def test_a_function_at_a_freed_ones_address_has_its_own_name():
    profile("-g", DEBIAN, "shop.py", "churn", "0.4")
    made = [row for row in rows("-l", "--inclusive") if row["symbol"].startswith("made_")]
    assert len(made) > 70
    assert all(row["image"] == row["symbol"] + ".py" for row in made)


def test_a_source_that_is_edited_afterwards_gets_a_warning():
    profile("-g", DEBIAN, "shop.py", "serve", "0.05")
    assert "shop.py has changed" not in run("opannotate", "--source").stderr
    run("sed", "-i", "1i# a new line", "shop.py")
    assert "shop.py has changed" in run("opannotate", "--source").stderr


def test_a_subinterpreter_shows_its_own_functions():
    profile("-g", runtime("python3.14"), "-B", "shop.py", "subinterpreter", "0.2")
    assert samples_through(stacks(), "interp_exec;.*;<module>;inside") > most_of(0.2) / 2


def test_a_stack_that_is_too_deep_is_marked():
    profile("-g", DEBIAN, "shop.py", "deep", "0.1")
    deep = [stack for stack in stacks() if ";descend;spin" in stack]
    assert deep and all("[truncated];descend" in stack for stack in deep)


def test_a_wait_is_counted_at_the_scripts_line():
    # The shell forks the interpreter before the collector knows of any.
    run("operf", "--wall", "sh", "-c", f"{DEBIAN} shop.py waiting 0.4; true")
    assert values("event:off-cpu")["doze"] > 350e6
    counted = counts_by_line("event:off-cpu", "-i", "doze")
    assert any("the long wait" in line for line in counted)


def test_the_daemon_finds_a_running_process_in_a_container(daemon):
    """The source, from which 3.9's classes are read, is there only in the container's mounts."""
    Path("inside").mkdir()
    inside = f"mount -t tmpfs none inside; cp shop.py inside; exec {runtime('python3.9')} inside/shop.py serve 600"
    container = start("unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", inside)
    try:
        run("opcontrol", "--start", "--callgraph=128")

        def has_python_frames():
            run("opcontrol", "--dump")
            return ";serve;Shop.checkout;spin" in run("opreport", "--format=folded", status=None).stdout

        wait_until(has_python_frames)
    finally:
        container.send_signal(signal.SIGKILL)
        container.wait()


def test_a_collector_in_a_pid_namespace_reads_them_too():
    run("unshare", "--pid", "--fork", "--mount-proc", BIN / "operf", "-g", "-e", CLOCK, ROOM_FOR_STACKS, embedding_program(), "shop.py",
        "serve", "0.2")
    assert samples_through(stacks(), "serve;Shop.checkout;spin") > 0


def assert_native_stacks(cause):
    assert samples_through(stacks(), "_PyEval_EvalFrameDefault") > 0
    said = [line for line in run("opreport", "-l").stderr.splitlines() if NO_FRAMES in line]
    assert [cause in line for line in said] == ([True] if cause else []), said
    assert samples_through(stacks(), "spin") == 0


def test_a_plain_user_is_told_why_they_are_missing(work):
    work.chmod(0o777)
    shutil.copy(BIN / "operf", "profiler")
    run(*NOBODY, "./profiler", "-g", "--stack-size=8K", "-e", CLOCK, DEBIAN, "shop.py", "serve", "0.1")
    assert_native_stacks("record as root")


def test_an_unknown_version_is_told():
    source = """const unsigned long Py_Version = 0x036300f0;
        char _PyRuntime[4096] = {1}, PyCode_Type[8] = {1};
        __attribute__((noinline)) void _PyEval_EvalFrameDefault(void) { BURN(0.1); }
        int main(void) { _PyEval_EvalFrameDefault(); return 0; }"""
    profile("-g", build(source, "python3.99", "-rdynamic"))
    assert_native_stacks("version or build is unknown")


def test_they_can_be_turned_off():
    profile("-g", "--script-frames=n", DEBIAN, "shop.py", "serve", "0.1")
    assert_native_stacks(None)


def test_a_flat_profile_tells_how_to_get_them():
    profile(DEBIAN, "-c", "for i in range(5000000): pass")
    assert "operf -g" in run("opreport", "-l").stderr
