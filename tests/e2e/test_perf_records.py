"""Records that this machine's perf or CPU cannot produce."""
import json
import os
import re
import signal
import subprocess
import time
import xml.etree.ElementTree as xml
from pathlib import Path

from laid_perf import BRANCHES, CALLCHAIN, DEFERRED, GUEST, IN_KERNEL, IN_USER, KERNEL, KERNEL_START, PERIOD, PID, RAW, USER, Recording, words
from support import build, counts, run, sh, shared, stacks, start

SECOND = 10**9


def with_program(recording):
    """Maps the kernel and a program, and returns an address inside each of the program's functions."""
    build("KEEP void leaf(void) { BURN(1); }\nKEEP void middle(void) { BURN(2); }\nint main(void) { BURN(3); }\n", "app", "-no-pie")
    Path("kallsyms").write_text(f"{KERNEL_START:x} T _text\n{KERNEL_START + 16:x} T do_read\n{KERNEL_START + 0x1000:x} T _etext\n")
    build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", sh("readelf -n app"))[1])
    recording.add(67, b"\xff" * 4 + build_id.ljust(24, b"\0") + os.fsencode(Path("app").absolute()).ljust(252, b"\0"), USER)
    recording.kernel()
    recording.mapping(str(Path("app").absolute()), 0x400000, 0x10000, mode=USER)
    return {name: int(address, 16) + 8 for address, name in re.findall(r"(\w+) T (\w+)", sh("nm app"))}


def imported(recording):
    return run("opimport", "--kallsyms=kallsyms", recording.save()).stderr


def test_deferred_call_chains_are_joined():
    recording = Recording(CALLCHAIN)
    at = with_program(recording)
    for when, cookie in ((1, 5), (2, 5), (3, 6)):
        recording.sample(KERNEL_START + 20, when, words(4, IN_KERNEL, KERNEL_START + 20, DEFERRED, cookie), KERNEL)
    recording.side_band(22, words(5, 2, at["leaf"], at["main"]), 4, USER, PID)
    assert "1 stacks lack their user part" in imported(recording)
    assert stacks() == {"app;main;leaf;do_read": 2, "app;do_read": 1}


def test_lbr_gives_the_callers():
    call_stack, counters = 1 << 11, 1 << 19
    recording = Recording(CALLCHAIN | BRANCHES, branch_type=call_stack | counters)
    at = with_program(recording)
    branches = words(2, at["middle"], at["leaf"] - 8, 0, at["main"], at["middle"] - 8, 0, 9, 9)
    recording.sample(at["leaf"], 1, words(0) + branches)
    recording.sample(KERNEL_START + 20, 2, words(2, IN_KERNEL, KERNEL_START + 20) + branches, KERNEL)
    assert "branch" not in imported(recording)
    assert stacks() == {"app;main;middle;leaf": 1, "app;main;middle;leaf;do_read": 1}


def test_off_cpu_time_in_both_of_its_forms():
    for fields in (CALLCHAIN, RAW):
        recording = Recording(PERIOD | fields, "offcpu-time", config=10)
        at = with_program(recording)
        recording.side_band(3, words(PID << 32 | PID) + b"app\0\0\0\0\0", SECOND)
        recording.side_band(4, words(PID, PID, 0), 2 * SECOND)
        for when in range(3, 9):
            recording.side_band(3, words(9 << 32 | 9) + b"other\0\0\0", when * SECOND)
        for name, waited in (("leaf", 900), ("middle", 100)):
            chain = words(3, IN_USER, at[name], at["main"])
            raw = (68).to_bytes(4, "little") + (words(PID << 32 | PID, waited) + chain).ljust(68, b"\0")
            recording.sample(at[name], 2**64 - 2**32 + waited, words(waited) + (chain if fields == CALLCHAIN else raw))
        assert "not imported" not in imported(recording)
        assert stacks() == {"app;main;leaf": 900, "app;main;middle": 100} and "(7.0 s)" in run("opreport").stdout


def test_guests_branches_and_unknown_records_are_named():
    recording = Recording(BRANCHES)
    recording.sample(0x1000, 1, words(1, 1, 2, 0), GUEST)
    recording.add(99, words(0))
    recording.side_band(13, words(12), misc=1 << 15)
    said = run("opimport", recording.save()).stderr
    assert all(part in said for part in ("1 samples fell in a virtual machine", "branch stacks", "unknown type 99", "--filter left out 12"))
    assert counts(by="image") == {"(guest)": 1} and "lost" not in run("opreport").stderr


def test_ring_losses_are_told_from_hardware_drops():
    recording = Recording(read_format=1 << 4)
    recording.sample(0x1000, 1)
    recording.side_band(2, words(1, 30), 2, pid=PID)
    recording.side_band(13, words(7), 3, pid=PID)
    recording.side_band(13, words(50))
    run("opimport", recording.save())
    report = run("opreport", "--format=json")
    assert " 50 samples were lost" in report.stderr and " 7 samples were dropped by the CPU" in report.stderr
    assert json.loads(report.stdout)["lost_samples"] == 57
    run("opimport", shared("perf-data/perf.data.lost_samples-4.4"))
    assert " 2 samples were dropped by the CPU" in run("opreport").stderr and "ring" not in run("opreport").stderr


def test_a_module_is_where_its_code_is():
    text = 0xffffffffc0100000
    symbols = f"""{KERNEL_START:x} T _text\n{KERNEL_START + 0x1000:x} T _etext
{text - 0x8000:x} d table\t[driver]\n{text:x} t poll\t[driver]\n{text + 0x100:x} t send\t[driver]\n{text + 0x4000:x} t other\t[second]\n"""
    recording = Recording()
    recording.kernel()
    recording.mapping("[second]", text + 0x4000, 0x1000)
    recording.mapping("[driver]", text, 0x9000)
    for when, offset in enumerate((8, 0x108, 0x108, 0x3000, 0x4008, 0x6000), 1):
        recording.sample(text + offset, when, mode=KERNEL)
    Path("kallsyms").write_text(symbols)
    imported(recording)
    expected = {"poll": 1, "send": 2, "other": 1, "(other kernel code)": 2}
    assert counts() == expected
    sh("mkdir -p kcore/kcore_dir; mv laid.data kcore/data; mv kallsyms kcore/kcore_dir")  # as perf record --kcore lays it out
    run("opimport", "kcore")
    assert counts() == expected


def test_another_machines_dates():
    def end_of(path):
        said = run("opimport", path).stderr
        return round(json.loads(run("opreport", "--format=json").stdout)["end"]), "guess" in said

    recording = Recording()
    recording.sample(0x1000, 100 * SECOND)
    recording.sample(0x1000, 130 * SECOND)
    for path in ("laid.data", "laid.data.2024030112000000"):
        os.utime(recording.save(path), (1.7e9, 1.7e9))
    assert end_of("laid.data") == (1.7e9, True)
    assert end_of("laid.data.2024030112000000") == (time.mktime((2024, 3, 1, 12, 0, 0, 0, 0, -1)), True)
    recording.add(80, words(29, 1 | 1 << 32, 1_600_000_000 * SECOND, 90 * SECOND))  # what -k adds
    assert end_of(recording.save()) == (1_600_000_040, False)


def test_the_header_names_the_cpus_of_the_selected_samples():
    for place, cpu, architecture, event, modified in (("board", "Cortex-A7", "armv7l", "cycles", 1e9), ("desk", "Xeon", "x86_64", "cpu-clock", 1.5e9)):
        recording = Recording(name=event, cpu=cpu, architecture=architecture)
        recording.sample(0x1000, SECOND)
        recording.sample(0x1000, 3 * SECOND)
        os.utime(recording.save(), (modified, modified))
        run("opimport", f"--session-dir={place}", "laid.data")
    both = run("opreport", "archive:board,desk").stdout
    assert re.findall("^CPU: (.*),", both, re.M) == ["Cortex-A7", "Xeon"] and "(4.0 s)" in both
    assert re.findall("^CPU: (.*),", run("opreport", "archive:board,desk", "event:cpu-clock").stdout, re.M) == ["Xeon"]
    assert xml.fromstring(run("opreport", "-X", "archive:board,desk", "event:cpu-clock").stdout).get("cputype") == "x86_64"


def test_kernel_code_under_a_timer_gets_a_note():
    for event, kernel_samples, is_noted in (("cpu-clock", 600, True), ("cpu-clock", 110, False), ("cycles", 600, False)):
        recording = Recording(name=event)
        at = with_program(recording)
        for when in range(1000):
            recording.sample(*((KERNEL_START + 20, when + 1, b"", KERNEL) if when < kernel_samples else (at["leaf"], when + 1)))
        imported(recording)
        assert ("masks interrupts" in run("opreport", "-l").stderr) == is_noted


def test_warnings_outlive_a_closed_pipe():
    recording = Recording()
    recording.sample(0x1000, 1)
    recording.side_band(2, words(1, 30), 2, pid=PID)
    run("opimport", recording.save())
    reader, writer = os.pipe()
    os.close(reader)
    for flags in (["-d"], ["--interval=1s"]):
        report = start("opreport", *flags, stdout=writer, stderr=subprocess.PIPE, text=True)
        assert report.communicate()[1].count("30 samples were lost") == 1 and report.returncode == -signal.SIGPIPE
    os.close(writer)
