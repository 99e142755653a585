"""Stacks that unwind tables alone do not give: each is whole and right, or marked."""
import os
import re
from collections import Counter

import pytest
from support import WORKLOADS, build, most_of, profile, run, shortened_by_overload, stacks

pytestmark = pytest.mark.usefixtures("live")
SECONDS = 0.06


def assert_paths(found, paths):
    """Each function was sampled, and every stack that ends in it has these callers."""
    overloaded = shortened_by_overload()
    for leaf, callers in paths.items():
        ending = Counter({stack: count for stack, count in found.items() if stack.endswith(f";{leaf}")})
        right = sum(count for stack, count in ending.items() if re.fullmatch(f"app;({callers});{leaf}", stack))
        assert ending.total() > most_of(SECONDS) / 2 and right + overloaded >= ending.total(), ending


def test_assembly_wide_frames_other_stacks_and_fibers():
    profile("-g", build("odd_stacks.c", "app", "-fno-omit-frame-pointer"), SECONDS)
    start = "_start;__libc_start_main;__libc_start_call_main;main"
    beyond_copy = "(_start;__libc_start_main;)?__libc_start_call_main;main"
    assert_paths(stacks(), {
        "in_assembly": f"{start};calls_assembly",
        "in_callback": f"{start};no_table",
        "in_misdescribed": f"{start};wrong_table",
        "in_wide": f"({beyond_copy}|(thread_start;)?start_thread;wide_thread);wide_frame",
        "in_recordless": rf"{beyond_copy};\[\(skipped\)\];recordless",
        "in_other_stack": f"{beyond_copy};on_stack",
        "in_fiber": "__start_?context",
        "in_trampoline": "trampoline;fiber_without_end",
        "in_planted": "go_home"})


def test_frame_pointers_that_run_out_are_marked():
    source = ("static volatile int sink;\nKEEP void leaf(void) { BURN(0.06); }\n"
              'KEEP void clears(void) { asm volatile("xor %%ebp, %%ebp" : : : "rbp"); leaf(); sink = 1; }\n'
              "int main(void) { clears(); return 0; }\n")
    profile("-g", "--unwind=fp", build(source))
    assert stacks()["app;[truncated];leaf"] > most_of(SECONDS)


@pytest.mark.parametrize("flags", ["-static", "-Os -fno-asynchronous-unwind-tables -g0 -fno-builtin"])
def test_musl(flags):
    profile("-g", build("through_libc.c", "app", *flags.split(), compiler="musl-gcc"), SECONDS)
    found = stacks()
    main = r"app;_start;[^;]+;main"
    paths = {"filler": f"({main}|app;[^;]+;[^;]+;in_thread);filler", "printer": f"{main};printer", "reader": f"{main};reader",
             "compare": f"{main};sorter;qsort.*;compare", "handler": f"{main};raiser;raise;.*;handler",
             "at_exit": "app;_start;[^;]+;exit;[^;]+;at_exit"}
    for name, path in paths.items():
        through = Counter({stack: count for stack, count in found.items() if name in stack.split(";")})
        right = sum(count for stack, count in through.items() if re.match(f"{path}(;|$)", stack))
        assert right > 10 and right + shortened_by_overload() >= through.total() - 3, through
    # A stripped libc.so has its assembly routines, which have no sizes, just before clone() and the system calls.
    assert not any(re.search(r";(memset|setjmp);.*(in_thread|handler)", stack) for stack in found), found
    running = Counter({stack: count for stack, count in found.items() if not re.search(r"sys_execve\b|;do_exit\b", stack)})
    assert sum(count for stack, count in running.items() if "[truncated]" in stack) <= 12 + shortened_by_overload(), running


def test_go_on_its_system_stack():
    run("go", "build", "-o", "app", WORKLOADS / "switches.go", env={**os.environ, "GO111MODULE": "off", "CGO_ENABLED": "0"})
    profile("-g", "./app")
    found = stacks()
    callers_of = {r"runtime\.callers\.func1": r"runtime\.goexit[^;]*;runtime\.main;main\.main;main\.asker;[^;]+;runtime\.systemstack",
                  r"runtime\.newstack": r"(runtime\.goexit.*;)?runtime\.morestack",
                  r"runtime\.gosched_m": r"(runtime\.goexit.*;)?runtime\.mcall"}
    for function, callers in callers_of.items():
        through = Counter({stack: count for stack, count in found.items() if re.search(f";{function}(;|$)", stack)})
        right = sum(count for stack, count in through.items() if re.match(f"app;{callers}", stack))
        assert right > 0 and right + shortened_by_overload() >= 0.9 * through.total() - 3, through
