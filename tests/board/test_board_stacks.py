"""Stacks through ARM kernels, their modules and their C libraries."""
import re
from collections import Counter
from pathlib import Path

import pytest
from support import assert_known_chains, counts, run, shortened_by_overload, stacks

pytestmark = pytest.mark.usefixtures("results")
KERNEL = "--session-dir=sessions/kernel"


def callers_of(found, pattern):
    """Of the samples in a function of that name, the frame above."""
    callers = Counter()
    for stack, count in found.items():
        *_, caller, leaf = ["", *stack.split(";")]
        if re.fullmatch(pattern, leaf):
            callers[caller] += count
    return callers


def module_needs_stubs(arch):
    """An AArch64 branch reaches 128 MB, and KASLR puts modules further away than that in most boots."""
    module, kernel = (int(line.split()[0], 16) for line in Path("distance.txt").read_text().splitlines())
    return arch == "arm64" and abs(module - kernel) > 160 << 20


def test_known_chains_through_libc(arch):
    overloaded = shortened_by_overload("--session-dir=sessions/stacks")
    for program in ["chain", "chain32"] if arch == "arm64" else ["chain"]:
        found = stacks("--session-dir=sessions/stacks", "--image-path=.", program)
        assert_known_chains(found, 5, most_truncated=overloaded)
        sorting = sum(count for stack, count in found.items() if ";main;sorter" in stack)
        assert sorting + overloaded > 75, "0.6 s should give 150 samples"


def test_libcs_assembly_routines_keep_their_callers():
    found = stacks("--session-dir=sessions/copies", "--image-path=.", "copies")
    overloaded = shortened_by_overload("--session-dir=sessions/copies")
    whole = Counter()
    for stack, count in found.items():
        if below := re.search(r";main;repeat;via_(\w+);", stack):
            whole[below[1]] += count
    for routine in ("memcpy", "memmove", "memset", "strcmp"):
        assert whole[routine] + overloaded > 25, f"{routine} runs for 150 periods, beside the stopwatch"
    lost = sum(count for stack, count in found.items() if "[truncated];[libc" in stack and ";_exit" not in stack)
    assert lost <= 0.03 * whole.total() + overloaded


def test_a_kernel_leaf_has_its_caller():
    found = stacks(KERNEL)
    # What follows an interrupt may call the same routines.
    in_loop = Counter({stack: count for stack, count in found.items() if re.search(r";repeat;|;via_\w+", stack) and "softirq" not in stack})
    routines = {"own_leaf": {"own_leaf"}, "memcpy|memmove": {"memcpy", "memmove"}, "memset": {"memset"},
                r"(arm|__arch)_copy_from_user": {"copy_from_user"}, r"(arm|__arch)_copy_to_user": {"copy_to_user"},
                r"(arm|__arch)_clear_user": {"clear_user"}, "jiffies_to_usecs": {"stub"}}
    for leaf, callers in routines.items():
        assert set(callers_of(in_loop, leaf)) == {f"via_{name}" for name in callers}, leaf
    assert not callers_of(found, "|".join(routines))["[truncated]"]


def test_a_stale_link_register_adds_no_frame():
    callers = callers_of(stacks(KERNEL), "via_stale_link")
    assert callers["repeat"] > 20 and set(callers) == {"repeat"}


def test_kernel_stacks_begin_in_entry_code_or_are_marked(arch):
    entry = "ret_fast_syscall" if arch == "armhf" else "el0t_64_sync"
    for stack in stacks(KERNEL):
        assert "_text_end" not in stack and "_text_start" not in stack
        # The kernel does not tell the link register of a function that was interrupted, so its caller may be missing.
        if ";via_" in stack and "softirq" not in stack:
            assert re.search(rf";{entry};.*;burn_set;repeat;via_", stack) or re.search(r"\[truncated\];(repeat;)?via_", stack), stack


def test_stubs_in_modules_are_named(arch):
    if not module_needs_stubs(arch):
        return
    stub = "jiffies_to_usecs@plt"
    assert set(callers_of(stacks(KERNEL), stub)) == {"via_stub"}
    hidden = counts("--session-dir=sessions/no-kcore", "leaves")
    assert hidden["(PLT stubs)"] > 0 and not any(name.endswith("@plt") for name in hidden)


def test_stubs_keep_their_names_and_their_module_beside_the_ko(arch):
    if not module_needs_stubs(arch):
        return
    assert counts(KERNEL, "leaves", "-g", "--image-path=module")["jiffies_to_usecs@plt"] > 0
    assert len(re.findall(r"\d leaves$", run("opreport", KERNEL, "--merge=all").stdout, re.M)) == 1
