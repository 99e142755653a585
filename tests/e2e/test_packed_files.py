"""Libraries inside zip archives, and files that have lost their section headers."""
import os
import re
import shutil
import struct
import zipfile
from pathlib import Path

import pytest
from support import build, counts, most_of, profile, rows, run, stacks

pytestmark = pytest.mark.usefixtures("live")

PAGE = os.sysconf("SC_PAGESIZE")
LIBRARY = """static KEEP void {name}_leaf(void) {{ for (volatile int i = 0; i < 200000; i++) {{}} }}
    void {name}(void) {{ {name}_leaf(); __asm__ volatile(""); }}"""
# Its arguments are an archive, and for each library the offsets of its start, its end and its function.
LOADER = """#include <fcntl.h>
    #include <stdlib.h>
    #include <sys/mman.h>
    int main(int argc, char** argv) {
        for (char** next = argv + 2; *next; next += 3) {
            char* start = mmap(0, atol(next[1]) - atol(next[0]), PROT_READ | PROT_EXEC, MAP_PRIVATE, open(argv[1], O_RDONLY), atol(next[0]));
            void (*function)(void) = (void*)(start + atol(next[2]) - atol(next[0]));
            REPEAT_FOR(0.15) function();
        }
    }"""


def pack(*names):
    """Stores the libraries page-aligned, as zipalign does. Gives the three offsets of each."""
    places = []
    with zipfile.ZipFile("app.apk", "w") as archive:
        archive.writestr("classes.dex", "code" * 1000, zipfile.ZIP_DEFLATED)
        for name in names:
            library = Path(build(LIBRARY.format(name=name), f"{name}.so", "-shared", "-fPIC"))
            entry = zipfile.ZipInfo(f"lib/{library}")
            padding = -(archive.fp.tell() + 30 + len(entry.filename) + 4) % PAGE
            entry.extra = struct.pack("<HH", 0xd935, padding) + bytes(padding)
            archive.writestr(entry, library.read_bytes())
            end = archive.fp.tell()
            start = end - library.stat().st_size
            address = int(re.search(rf"(\w+) T {name}$", run("nm", library).stdout, re.MULTILINE)[1], 16)
            places.append([start, end, start + address])
            library.unlink()
    return places


def whole_stacks_ending_in(frames):
    return sum(count for stack, count in stacks().items() if ";_start;" in stack and stack.endswith(f";{frames}"))


def assert_both_libraries_are_named(*terms):
    found = {(row["image"], row["symbol"]): int(row["samples"]) for row in rows("-l", "--long-filenames", *terms)}
    for name in ("left", "right"):
        assert found[f"{os.getcwd()}/app.apk!/lib/{name}.so", f"{name}_leaf"] > most_of(0.15)


def test_libraries_in_a_zip_archive_outlast_it():
    left, right = pack("left", "right")
    profile("-g", build(LOADER), "app.apk", *left, *right)
    run("oparchive", "-o", "from-archive")
    os.unlink("app.apk")
    run("oparchive", "-o", "from-session")
    for terms in ([], ["archive:from-archive"], ["archive:from-session"]):
        assert_both_libraries_are_named(*terms)
    for name in ("left", "right"):
        assert whole_stacks_ending_in(f"main;{name};{name}_leaf") > most_of(0.15)
    assert re.search(r"^ *\d+ +[\d.]+ +:static KEEP void left_leaf", run("opannotate", "--source").stdout, re.MULTILINE)


def test_an_import_tells_apart_the_libraries_in_one_mapping_of_an_archive():
    left, right = pack("left", "right")
    run("perf", "record", "-N", "-o", "perf.data", "-e", "cpu-clock:u", "-c", "1000000",
        build(LOADER), "app.apk", 0, right[1], left[2], 0, right[1], right[2])
    run("opimport", "perf.data")
    assert_both_libraries_are_named()

    shutil.rmtree("oprofile_data/samples/current/saved")
    os.mkdir("elsewhere")
    os.rename("app.apk", "elsewhere/app.apk")
    assert "left_leaf" not in counts()
    assert_both_libraries_are_named("--image-path=elsewhere")


def cut_final_zeros(path):
    """What sstrip -z does besides dropping the sections, for a little-endian 64-bit file."""
    content = bytearray(Path(path).read_bytes().rstrip(b"\0"))
    (table,), (count,) = struct.unpack_from("<Q", content, 32), struct.unpack_from("<H", content, 56)
    for header in range(table, table + 56 * count, 56):
        offset, _, _, size = struct.unpack_from("<4Q", content, header + 8)
        struct.pack_into("<Q", content, header + 32, max(0, min(size, len(content) - offset)))
    Path(path).write_bytes(content)


def test_files_without_section_headers():
    """lld gives its PLT no unwind table, and the program no build-id."""
    build("void nothing(void) {}\nKEEP void exported(void) { BURN(0.1); }\nstatic KEEP void hidden(void) { BURN(0.1); }\n"
          "void both(void) { exported(); hidden(); __asm__ volatile(\"\"); }", "libx.so", "-shared", "-fPIC")
    build("void nothing(void), both(void);\nint main(void) { both(); REPEAT_FOR(0.3) for (int i = 0; i < 500000; i++) nothing(); }",
          "app", "-L.", "-lx", "-Wl,-rpath,$ORIGIN,--build-id=none", "-fuse-ld=lld", "-rdynamic")
    os.mkdir("unstripped")
    for name in ("app", "libx.so"):
        shutil.copy(name, "unstripped")
        run("llvm-objcopy", "--strip-sections", name)
        cut_final_zeros(name)
    profile("-g", "./app")

    found = counts()
    assert found["exported"] > most_of(0.1) and "hidden" not in found and found["nothing@plt"] > 0
    assert whole_stacks_ending_in("main;both;exported") > most_of(0.1)
    assert whole_stacks_ending_in("main;nothing@plt") > found["nothing@plt"] / 2
    assert re.search(r"call +\w+ <nothing@plt>", run("opannotate", "--assembly", "-i", "main").stdout)
    assert counts("--image-path=unstripped")["hidden"] > most_of(0.1)
    assert "app.c" in run("opreport", "-l", "-g", "-i", "main", "--image-path=unstripped").stdout
