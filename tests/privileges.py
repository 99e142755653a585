"""Reads a process's privileges and a program's defences, for the end-to-end and board tests."""
import re
from contextlib import suppress
from pathlib import Path

from support import TOP, run

# The capabilities that a collector may keep, by their numbers in the kernel.
NAMES = {0: "chown", 1: "dac_override", 2: "dac_read_search", 5: "kill", 14: "ipc_lock", 17: "sys_rawio", 19: "sys_ptrace", 21: "sys_admin",
         23: "sys_nice", 34: "syslog", 38: "perfmon", 39: "bpf", 40: "checkpoint_restore"}
ALWAYS_USED = {"chown", "dac_override", "ipc_lock", "sys_ptrace", "sys_nice", "syslog"}


def field(status, name):
    return re.search(rf"^{name}:\s*(\S+)", status, re.M)[1]


def capabilities(status, name):
    """One set from the text of /proc/PID/status. A capability that no collector may keep is given as its number."""
    bits = int(field(status, name), 16)
    return {NAMES.get(number, number) for number in range(64) if bits >> number & 1}


def thread_statuses(pid):
    statuses = []
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):  # it has just ended
            statuses.append((thread / "status").read_text())
    return statuses


def assert_confined(status, bounded=True):
    """A process cannot shrink its bounding set, as `bounded` demands, unless it started with CAP_SETPCAP."""
    held = capabilities(status, "CapPrm")
    assert len(held) <= 10 and held <= set(NAMES.values()), held
    assert capabilities(status, "CapEff") == held
    assert not bounded or capabilities(status, "CapBnd") == held
    assert not capabilities(status, "CapInh") and not capabilities(status, "CapAmb")
    assert (field(status, "NoNewPrivs"), field(status, "Seccomp")) == ("1", "2")


def unit_setting(name):
    """The words of all its lines in the systemd unit."""
    return " ".join(re.findall(rf"^{name}=(.*)", (TOP / "utils/oprofiled.service.in").read_text(), re.M)).split()


def is_position_independent(program):
    return re.search(r"Type: +(\w+)", run("readelf", "-h", program).stdout)[1] == "DYN"


def assert_protected_segments(program):
    """Relocated data is read-only, and no memory is both writable and executable."""
    segments = run("readelf", "-lW", program).stdout
    assert "GNU_RELRO" in segments and "GNU_STACK" in segments and " RWE " not in segments
    assert "DYNAMIC" not in segments or "BIND_NOW" in run("readelf", "-d", program).stdout
