"""The parts into which perf record --switch-output splits a run, and the dates of recordings made in this boot."""
import json
import os
import re
import struct
import time
from pathlib import Path

import pytest
from laid_perf import PID, USER, Recording, counted, text, words
from support import build, counts, run, sh

SECOND = 10**9
MILLISECOND = 10**6
START = 1000 * SECOND  # of the run, since the boot
BOOTED_AT = time.time() - 1000
LOST, COMM, EXIT, FORK, MMAP2, BUILD_ID, FINISHED_ROUND, FEATURE = 2, 3, 4, 7, 10, 67, 68, 80
HOST, KERNEL_RELEASE, COMMAND_LINE = 3, 4, 11
COMM_EXEC = 1 << 13
CHILD = PID + 1
CODE = 0x400000


class Part(Recording):
    """Its times are milliseconds since the start of the run."""

    def __init__(self, command="perf record --switch-output=1s ./first", event_id=1, host="elsewhere"):
        super().__init__()
        attr_id = self.data.index(words(1) + struct.pack("<IH", 78, 0))
        self.data = self.data[:attr_id] + words(event_id) + self.data[attr_id + 8:]
        self.add(FEATURE, words(COMMAND_LINE) + struct.pack("<I", len(command.split())) + b"".join(map(counted, command.split())))
        self.add(FEATURE, words(HOST) + counted(host))
        self.last = 0

    def at(self, when):
        self.last = max(self.last, when)
        return START + when * MILLISECOND

    def runs(self, program, when, pid=PID):
        """The process runs exec, and the header lists the program's build-id."""
        path = str(Path(program).absolute())
        build_id = bytes.fromhex(re.findall(r"Build ID: (\w+)", sh(f"readelf -n {program}"))[0])
        self.add(BUILD_ID, b"\xff" * 4 + build_id.ljust(24, b"\0") + text(path), USER)
        self.side_band(COMM, struct.pack("<ii", pid, pid) + text(program), self.at(when), COMM_EXEC, pid)
        place = struct.pack("<ii", pid, pid) + words(CODE, 0x10000, 0, 0, os.stat(program).st_ino, 0, 0)
        self.side_band(MMAP2, place + text(path), self.at(when), USER, pid)
        return self

    def task(self, kind, pid, parent, when):
        self.side_band(kind, struct.pack("<iiii", pid, parent, pid, parent) + words(0), self.at(when), pid=pid)
        return self

    def samples(self, address, times, pid=PID):
        for when in times:
            self.add(9, words(1, address) + struct.pack("<ii", pid, pid) + words(self.at(when)), USER)
        return self

    def write(self, booted_at=BOOTED_AT):
        """Under the name that perf would give it."""
        written = booted_at + (START + self.last * MILLISECOND) / SECOND
        return self.save(f"perf.data.{time.strftime('%Y%m%d%H%M%S', time.localtime(written))}{int(written % 1 * 100):02}")


@pytest.fixture
def address():
    """It lies in the function `in_first` of the program `first`, and in `in_second` of `second`."""
    found = set()
    for program in ("first", "second"):
        build(f"KEEP void in_{program}(void) {{ BURN(1); }}\nint main(void) {{ return 0; }}\n", program, "-no-pie")
        found.add(int(re.findall(rf"(\w+) T in_{program}", sh(f"nm {program}"))[0], 16))
    (common,) = found
    return common + 8


def first_part(address):
    """100 samples in `first`, during one second."""
    return Part().runs("first", 0).samples(address, range(10, 1010, 10))


def imported(*paths):
    run("opimport", *paths)
    return counts()


def test_later_parts_get_the_processes_of_earlier_ones(address):
    parts = [first_part(address).write(), Part().samples(address, range(1010, 2010, 10)).write(), Part().samples(address, [2010, 2020]).write()]
    assert imported(parts[2]) == {"(unknown)": 2}
    assert imported(*parts) == imported(*reversed(parts)) == {"in_first": 202}
    assert counts(by="app") == {"first": 202}


def test_forks_execs_and_exits_are_followed_across_parts(address):
    ended = CHILD + 1
    earlier = first_part(address).task(FORK, CHILD, PID, 1001).task(FORK, ended, PID, 1001).runs("second", 1002).task(EXIT, ended, PID, 1003)
    later = Part().samples(address, [1010], CHILD).samples(address, [1020, 1030]).samples(address, [1040, 1050, 1060], ended)
    assert imported(earlier.write(), later.write()) == {"in_first": 101, "in_second": 2, "(unknown)": 3}


def test_parts_that_overlap_in_time_are_merged_by_time(address):
    earlier = first_part(address).runs("second", 1020).task(EXIT, PID, 1, 1050)
    later = Part().samples(address, [1010, 1030, 1040]).samples(address, [1100], CHILD)
    assert imported(earlier.write(), later.write()) == {"in_first": 101, "in_second": 2, "(unknown)": 1}


@pytest.mark.parametrize("difference", [{"event_id": 2}, {"host": "another"}, {"command": "perf record --switch-output=1s ./second"}, {}])
def test_another_run_gets_no_processes(address, difference):
    """Without a difference in its header, it is the same command at the same moment of the next boot."""
    other = Part(**difference).samples(address, [1010, 1020]).write(BOOTED_AT if difference else BOOTED_AT + 1100)
    assert imported(first_part(address).write(), other) == {"in_first": 100, "(unknown)": 2}


def test_recordings_that_are_no_parts_get_no_processes(address):
    earlier = Part("perf record ./first").runs("first", 0).samples(address, range(10, 1010, 10))
    assert imported(earlier.write(), Part("perf record ./first").samples(address, [1010]).write()) == {"in_first": 100, "(unknown)": 1}


@pytest.mark.parametrize("length, is_deleted", [(1000, True), (50, False)])
def test_nothing_is_carried_past_a_missing_part(address, length, is_deleted):
    first, middle = first_part(address).write(), Part().runs("second", 1010).samples(address, [1000 + length]).write()
    last = Part().samples(address, [1010 + length, 1020 + length]).write()
    assert imported(first, middle, last) == {"in_first": 100, "in_second": 3}
    if is_deleted:
        os.remove(middle)
    assert imported(first, last) == {"in_first": 100, "(unknown)": 2}


def test_lost_samples_are_not_taken_for_a_missing_part(address):
    later = Part()
    later.side_band(LOST, words(1, 300), later.at(4000), pid=PID)
    later.samples(address, [4000, 4010]).add(FINISHED_ROUND, b"")
    assert imported(first_part(address).write(), later.write()) == {"in_first": 102}


STALLS = """#include <sys/syscall.h>
#include <unistd.h>
int munmap(void* start, size_t size) { usleep(20000); return syscall(SYS_munmap, start, size); }
"""


@pytest.mark.parametrize("modified", [0, 1e6])
def test_a_stall_never_makes_a_date_late(live, modified):
    """Its clock is CLOCK_MONOTONIC, so the true date is known. But it lacks the reference time that perf -k stores."""
    recording = Recording()
    attr, flags_offset, clockid_offset, use_clockid = 24, 40, 92, 1 << 25
    data = bytearray(recording.data)
    struct.pack_into("<Q", data, attr + flags_offset, struct.unpack_from("<Q", data, attr + flags_offset)[0] | use_clockid)
    struct.pack_into("<i", data, attr + clockid_offset, time.CLOCK_MONOTONIC)
    recording.data = bytes(data)
    recording.add(FEATURE, words(HOST) + counted(os.uname().nodename))
    recording.add(FEATURE, words(KERNEL_RELEASE) + counted(os.uname().release))
    age = min(50 * SECOND, time.monotonic_ns() // 2)
    earliest = (time.time_ns() - age) / SECOND
    recording.sample(0x1000, time.monotonic_ns() - age)
    latest = (time.time_ns() - age) / SECOND
    os.utime(recording.save(), (time.time() + modified,) * 2)
    stalls = os.path.abspath(build(STALLS, "stalls.so", "-shared", "-fPIC"))
    run("opimport", "laid.data", env=os.environ | {"LD_PRELOAD": stalls, "ASAN_OPTIONS": "verify_asan_link_order=0"})
    end = json.loads(run("opreport", "--format=json").stdout)["end"]
    rounding = 0.001
    assert earliest - 10 < end <= latest + rounding
