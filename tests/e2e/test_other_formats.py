"""OProfile's sessions and perf's recordings."""
import os
import re
import shutil
import signal
import struct
import subprocess
import xml.etree.ElementTree as xml
from collections import Counter
from pathlib import Path

import pytest
from support import (BIN, assert_known_chains, build, burner, counts, refused, rows, run, sh, shared, stacks, start, wait_until)

PERF = ["perf", "record", "-e", "cpu-clock", "-c", "1000000"]


def copy_archive(name="a"):
    shutil.copytree(shared(f"oprofile-sessions/{name}/archive"), "archive")
    sh("chmod -R u+w archive")
    return list(Path("archive").rglob("*.all"))


def test_oprofiles_own_outputs():
    folder = shared("oprofile-sessions")
    run("/usr/bin/python3", folder / "compare.py", BIN, *(folder / name for name in "abc"))
    assert xml.fromstring(run("opreport", "-X", "-c", f"archive:{folder}/b/archive").stdout).get("schemaversion") == "3.1"


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("version, header", [(0x13, "4s6I4xdQI4xQQ"), (0x13, "4s6IdQIQQ"), (0x12, "4s6I4xdQI12xQQ8x"), (0x12, "4s6IdQI12xQQ4x"),
                                             (0x11, "4s6IdII12xQQ4x"), (0x11, "4s6I4xdII16xQQ8x")])
def test_every_version_word_size_and_byte_order(order, version, header):
    files = copy_archive()
    expected = counts("archive:archive")
    for path in files:
        data = path.read_bytes()
        fields = list(struct.unpack("<4s6I4xdQI4xQQ", data[:72]))
        nodes = struct.unpack_from("<I", data, 72)[0]
        body = f"II24x{'QII' * nodes}{nodes}I"
        path.write_bytes(struct.pack(order + header, fields[0], version, *fields[2:]) + struct.pack(order + body, *struct.unpack("<" + body, data[72:])))
    assert counts("archive:archive") == expected
    run("opimport", "--abi=archive/var/lib/oprofile/abi", "--force", "-o", files[0], files[0])
    assert counts("archive:archive") == expected
    files[0].write_bytes(files[0].read_bytes()[:-9])
    assert "truncated" in run("opreport", "archive:archive").stderr


def test_archives_add_up_and_compare():
    copy_archive("c")
    shutil.copytree("archive", "second")
    assert counts("archive:archive,second", "cpu:0-1") == {"shift_work": 1072, "multiply_work": 1024}
    text = run("opreport", "-l", "--merge=tid", "archive:archive", "{", "cpu:0", "}", "{", "cpu:1", "}").stdout
    assert re.search(r"^344 +72.5738  \+147.961  libproduct.so +multiply_work$", text, re.M)


def test_starting_on_oprofiles_folder_keeps_it(daemon):
    copy_archive()
    shutil.copytree("archive/var/lib/oprofile", "oprofile_data")
    sh(f"{BIN}/opcontrol --start; {BIN}/opcontrol --reset")
    assert counts("session:oprofile", "--root=archive") == counts("archive:archive")


def test_samples_per_image_equal_perfs():
    expected = {}
    for line in shared("perf-data/expected.tsv").read_text().splitlines():
        name, image, count = line.split("\t")
        expected.setdefault(name, {})[image] = int(count)
    for name, images in expected.items():
        run("opimport", shared(f"perf-data/{name}"))
        found = counts(by="image")
        found["TOTAL"] = found.total()
        assert {image: found[image] for image in images} == images


def test_an_arm_recording_equals_perfs_per_symbol():
    folder = shared("armhf-recording")
    sh(f"xzcat {folder}/kallsyms.xz > kallsyms")
    run("opimport", folder / "perf.data", "--kallsyms=kallsyms")
    theirs = Counter()
    for count, image, name in re.findall(r"% +(\d+) +(\[\S+|work) +\[.\] (\S+)", (folder / "report.sym.txt").read_text()):
        theirs[name] += int(count)
    ours = counts(f"--image-path={folder}")
    assert {name: ours[name] for name in theirs} == theirs
    assert {row["file"] for row in rows("-l", "-g", "hotmod", "-i", "spin", f"--image-path={folder}")} == {"alpha.c", "beta.c"}


@pytest.mark.parametrize("flags", ["", "-z", "-o -", "--call-graph=dwarf,16384 -m 8M -z", "-g"])
def test_a_fresh_recording(live, flags):
    app = build("chain.c")
    sh(f"{' '.join(PERF)} {flags} {app} 0.2 > piped; [ -e perf.data ] || mv piped perf.data")
    run("opimport", "perf.data")
    report = sh("perf report -i " + ("- < " if "-o" in flags else "") + "perf.data --stdio -n --no-children -g none --sort=sym --no-inline")
    theirs = {name: int(count) for count, name in re.findall(r"% +(\d+) +\[.\] (leaf|compare|sorter|do_\w+)\s", report)}
    assert {name: counts()[name] for name in theirs} == theirs and len(theirs) >= 2
    if "dwarf" in flags:
        assert_known_chains(stacks(), 5)


def test_a_recording_at_a_frequency_is_weighted(live):
    run("perf", "record", "-o", "perf.data", "-e", "page-faults", "-F", "2000", "/usr/bin/python3", "-c", "[bytearray(1 << 22) for i in range(40)]")
    run("opimport", "perf.data")
    theirs = re.search(r"([\d.]+)% +\[.\] (\S+)", run("perf", "report", "-i", "perf.data", "--stdio", "--sort=sym").stdout)
    assert float(rows("-l")[0]["percent"]) == pytest.approx(float(theirs[1]), abs=0.01) and "weighted" in run("opreport").stdout


def test_a_killed_writer_is_salvaged(live):
    perf = start("perf", "record", "-m", "2", "-e", "cpu-clock", "-c", "100000", burner("hot", seconds=60), stderr=subprocess.DEVNULL,
                 start_new_session=True)
    wait_until(lambda: Path("perf.data").exists() and Path("perf.data").stat().st_size > 50000)
    os.killpg(perf.pid, signal.SIGKILL)
    perf.wait()
    assert "salvaged" in run("opimport", "perf.data").stderr and counts()["hot"] > 500


def test_bad_input_changes_nothing():
    good = shared("perf-data/perf.data.i686-3.4")
    data = good.read_bytes()
    middle = len(data) // 2
    for content, cause in ((data[:middle], "truncated"), (data[:50], "truncated"), (b"hello world, hello", "not a perf"), (b"", "empty"),
                           (data[:middle] + bytes(3000) + data[middle + 3000:], "damaged")):
        Path("bad").write_bytes(content)
        refused("opimport", "bad", saying=[cause])
        assert not Path("oprofile_data").exists()
    run("opimport", good)
    before = counts(by="image")
    refused("opimport", "bad")
    Path("kallsyms").write_text("c0000000 T _text\r\n\r\nnonsense\r\n")
    refused("opimport", good, "--kallsyms=kallsyms", saying=["line 3"])
    assert counts(by="image") == before


def test_oprofiles_kernel_module_and_anonymous_samples():
    board = shared("armhf-recording")

    def sample_file(app, image, is_kernel, entries, mtime=0, anon_start=0):
        path = Path(f"oprofile_data/samples/current/{app}/{{dep}}/{image}/CPU_CYCLES.100000.0.all.all.all")
        path.parent.mkdir(parents=True)
        nodes = b"".join(struct.pack("<QII", key, count, 0) for key, count in [(0, 0), *entries.items()])
        path.write_bytes(struct.pack("<4s6I4xdQI4xQQII24x", b"DAE\n", 0x13, 4, 0, 0, 100000, is_kernel, 1000, mtime, 0, anon_start, 0, 128, len(entries) + 1)
                         + nodes.ljust(20 * 128, b"\0"))

    sh(f"mkdir -p root/proc root/lib/modules/6.1/extra; xzcat {board}/kallsyms.xz > root/proc/kallsyms; cp {board}/hotmod.ko root/lib/modules/6.1/extra")
    kernel = {line.split()[2]: int(line.split()[0], 16) for line in Path("root/proc/kallsyms").read_text().splitlines()}
    spins = [int(start, 16) & ~1 for start in re.findall(r"(\w+) +\d+ FUNC .* spin$", sh(f"readelf -sW {board}/hotmod.ko"), re.M)]
    sample_file("{root}/proc/kallsyms", "{root}/proc/kallsyms", 1, {kernel["vfs_read"] - kernel["_stext"] + 8: 5})
    sample_file("{kern}/hotmod", "{kern}/hotmod", 1, {spins[0] + 4: 7, spins[1] + 4: 2})
    sample_file("{kern}/no-vmlinux", "{kern}/no-vmlinux", 1, {0xc0001000: 1})
    sample_file("{root}/bin/jit", "{anon:anon}/77.0x10000.0x20000", 0, {0x10: 3}, anon_start=0x10000)
    found = [(row["symbol"], row["samples"]) for row in rows("-l", "--root=root")]
    assert found == [("spin", "7"), ("vfs_read", "5"), ("anon (tgid:77 range:0x10000-0x20000)", "3"), ("spin", "2"), ("no-vmlinux", "1")]
    assert {row["file"] for row in rows("-l", "-g", "--root=root", "-i", "spin")} == {"alpha.c", "beta.c"}
    assert "proc/kallsyms under --root" in run("opreport", "--explain").stdout and "vfs_read" not in counts()


def test_a_hardware_trace_is_refused():
    header = b"PERFILE2" + struct.pack("<Q", 16)
    Path("trace").write_bytes(header + struct.pack("<IHHII", 70, 0, 16, 1, 0))  # what announces Intel PT
    refused("opimport", "trace", saying=["hardware trace", "perf inject"])


def test_a_recording_from_standard_input(live):
    sh(f"{' '.join(PERF)} -o - {build('split.c')} 0.3 | tee piped | {BIN}/opimport -")
    direct = counts()
    run("opimport", "piped")
    assert direct == counts() and direct.most_common(1)[0][0] == "half"
