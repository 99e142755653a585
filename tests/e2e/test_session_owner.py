"""Whose folders root records in, what sudo leaves behind, and who may read the names of JIT code."""
import os
import shutil
from pathlib import Path

import pytest
from support import BIN, CLOCK, NOBODY, build, burner, counts, refused, run, sh

OPERF = ["operf", "-e", f"{CLOCK}:0:0:1"]
SUDO = ["env", "SUDO_UID=65534", "SUDO_GID=65534"]  # what sudo tells a command that nobody runs


@pytest.fixture(autouse=True)
def commands_for_nobody(live):
    for name in ("operf", "opreport", "oparchive"):
        shutil.copy(BIN / name, f"my-{name}")


@pytest.mark.parametrize("prepare, name, reason", [
    ("chown 65534 data", "data", "belongs to user 65534"), ("chmod 777 data", "data", "chmod go-w"), ("chgrp 1 data; chmod 775 data", "data", "chmod go-w"),
    ("chown 65534 data/samples", "data/samples", "belongs to user 65534"), ("chmod 757 data/samples", "data/samples", "chmod go-w"),
    ("chown 65534 data/samples/current", "data/samples/current", "belongs to user 65534"),
    ("chmod 1777 data; touch data/lock; chown 65534 data/lock", "data/lock", "belongs to user 65534"),
    ("chmod 1777 data; chown 65534 data", "data", "belongs to user 65534")])
def test_root_refuses_a_folder_that_others_can_change(work, prepare, name, reason):
    sh(f"mkdir -p data/samples/current; {prepare}")
    refused("oprofiled", "--session-dir=data", saying=[str(work / name), reason, "--session-dir"])
    refused(*OPERF, "-d", "data", "--append", "true", saying=[str(work / name), reason, "--session-dir"])


def test_a_sticky_folder_of_roots_is_safe():
    sh("mkdir -m 1777 sticky")
    run(*OPERF, "-d", "sticky", "true")


def test_the_daemon_does_not_trust_sudos_caller_as_other_commands_do():
    sh("mkdir -m 775 callers; chown 65534:65534 callers")
    run(*SUDO, *OPERF, "-d", "callers", "true")
    refused(*SUDO, "oprofiled", "--session-dir=callers", saying=["belongs to user 65534"])


def test_sudo_leaves_a_session_that_its_caller_can_replace_and_remove(work):
    app = burner("work", seconds=0.1)
    os.chmod(app, 0o700)
    os.chown(work, 65534, 65534)
    for _ in range(2):
        run(*SUDO, *OPERF, app)
    assert sh("find oprofile_data -type d ! -uid 65534") == sh("find oprofile_data -type f ! -uid 0") == ""
    assert run(*NOBODY, "cat", *Path("oprofile_data/samples/current/saved").iterdir(), status=1).stdout == "", "root's program stays private"
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) <= 2:
        run(*NOBODY, "./my-operf", *OPERF[1:], "true")
    run(*NOBODY, "rm", "-rf", "oprofile_data")


def test_sudos_caller_is_told_how_to_read_a_system_wide_session(work):
    os.chown(work, 65534, 65534)
    run(*SUDO, *OPERF, "-s", "--duration=0.1")
    refused(*NOBODY, "./my-opreport", saying=["Permission denied", "run as root", "--group"])


def test_sudo_gives_away_nothing_that_was_roots_or_lies_elsewhere(work):
    run(*SUDO, *OPERF, "-d", "in_roots_folder", "true")
    os.chown(work, 65534, 65534)
    run(*OPERF, "-d", "older", "true")
    run(*SUDO, *OPERF, "-d", "older", "true")
    assert sh("find in_roots_folder older ! -uid 0") == ""


def test_a_user_is_told_how_to_take_back_roots_folder(work):
    run(*OPERF, "true")
    os.chown(work, 65534, 65534)
    advice = run(*NOBODY, "./my-operf", "true", status=1).stderr
    assert "which root has made" in advice
    sh(advice.split("'")[1].removeprefix("sudo "))
    run(*NOBODY, "rm", "-rf", "oprofile_data")


PRIVATE_JIT = """#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
__attribute__((section("copied"), noinline)) void spin(void) { for (volatile int i = 0; i < 100000; ++i) {} }
extern char __start_copied[], __stop_copied[];
int main(void)
{
    char* code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, __start_copied, __stop_copied - __start_copied);
    __builtin___clear_cache(code, code + 4096);
    char path[64];
    sprintf(path, "/tmp/perf-%d.map", getpid());
    unlink(path);
    dprintf(open(path, O_WRONLY | O_CREAT | O_EXCL, 0600), "%lx 1000 secret_function\\n", (unsigned long)code);
    puts(path);
    REPEAT_FOR(0.3) ((void (*)(void))code)();
    return 0;
}
"""


@pytest.mark.parametrize("flags", [[], ["--group=65534"]])
def test_names_from_a_private_perf_map_stay_private(work, flags):
    app = build(PRIVATE_JIT, "app", "-fno-stack-protector")
    os.remove(run(*OPERF, *flags, "--flush-interval=0.1", app).stdout.strip())
    run(*OPERF, *flags, "--append", "true")  # which applies the group to all that is there
    assert counts()["secret_function"] > 100
    report = run(*NOBODY, "./my-opreport", "-l")
    assert "secret_function" not in report.stdout and "anon" in report.stdout
    assert "was private" in report.stderr and "damaged" not in report.stderr

    sh("mkdir -m 777 out")
    run(*NOBODY, "./my-oparchive", "-o", "out/archive")
    assert "lacks its names" in run("opreport", "-l", "archive:out/archive").stderr
