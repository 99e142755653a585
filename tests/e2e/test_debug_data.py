"""Lines and inlined calls, from wherever the DWARF is kept, and their annotation."""
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from support import WORKLOADS, build, counts, profile, refused, rows, run, sh, start, wait_until

pytestmark = pytest.mark.usefixtures("live")
INNER = "static inline __attribute__((always_inline)) void inner(void)\n{\n    BURN(0.15);\n}\n"
SPLIT = "objcopy --only-keep-debug app app.debug; strip app;"


def build_inlined(*flags, compiler="gcc", output="app"):
    Path("inner.h").write_text(INNER)
    return build('#include "inner.h"\nKEEP void outer(void)\n{\n    inner();\n    BURN(0.05);\n}\nint main(void) { outer(); }\n', output, *flags, compiler=compiler)


def assert_inlined(*words):
    assert [(row["symbol"], row["inlined_in"]) for row in rows("--inline", "-x", *words)[:2]] == [("inner", "outer"), ("outer", "")]
    assert {(row["file"], row["line"]) for row in rows("-d", "-g", "-x", *words) if int(row["samples"]) > 8} == {("inner.h", "3"), ("app.c", "6")}


@pytest.mark.parametrize("compiler, flags, afterwards", [
    ("gcc", "-gdwarf-4", ""), ("gcc", "-gdwarf-5", ""), ("clang", "-gdwarf-5", ""),
    ("gcc", "-gsplit-dwarf", ""), ("clang", "-gsplit-dwarf", ""), ("gcc", "-gz=zlib", ""),
    ("gcc", "-g", "objcopy --compress-debug-sections=zstd app"),
    ("gcc", "-g", "cp app twin; dwz -m common.debug -M $PWD/common.debug app twin"),
    ("gcc", "-Wl,--build-id=none", SPLIT + "objcopy --add-gnu-debuglink=app.debug app; mkdir .debug; mv app.debug .debug"),
    ("gcc", "-g", SPLIT + r"p=root/usr/lib/debug/.build-id/$(readelf -n app | sed -nE 's,.*Build ID: (..)(.*),\1/\2,p'); mkdir -p ${p%/*}; mv app.debug $p.debug"),
])
def test_kinds_of_debug_data(compiler, flags, afterwards):
    build_inlined(flags, compiler=compiler)
    sh(f"mkdir root; {afterwards}")
    profile("./app")
    assert_inlined("--root=root")
    run("oparchive", "-o", "packed", "--root=root")
    sh("rm -rf app *.debug *.dwo .debug root oprofile_data")
    assert_inlined("archive:packed")


@pytest.mark.parametrize("build_id", ["none", "0x" + "12" * 20])
def test_a_debuglink_to_another_build_is_refused(build_id):
    build("KEEP void wrong(void) { BURN(0.1); }\nint main(void) { wrong(); }", "other", f"-Wl,--build-id={build_id}")
    build("KEEP void right(void) { BURN(0.1); }\nint main(void) { right(); }", "app", f"-Wl,--build-id={build_id}")
    sh(SPLIT + "objcopy --add-gnu-debuglink=app.debug app; objcopy --only-keep-debug other app.debug")
    profile("./app")
    assert "wrong" not in counts() and "another build" in run("opreport", "--explain").stdout


def test_mini_debug_info():
    build_inlined()
    sh(SPLIT + "strip -g app.debug; xz app.debug; objcopy --add-section .gnu_debugdata=app.debug.xz app; rm app.debug.xz")
    profile("./app")
    assert counts().most_common(1)[0][0] == "outer" and "MiniDebugInfo" in run("opreport", "--explain").stdout


def test_debuginfod(monkeypatch):
    build_inlined()
    sh(SPLIT + "mkdir served; mv app.debug served")
    profile("./app")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server = start("debuginfod", "-F", "served", "-p", port, "-d", ":memory:", stderr=subprocess.DEVNULL)
    try:
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        wait_until(lambda: shutil.rmtree(".cache", ignore_errors=True) or "outer" in counts("-x"))
        assert_inlined()
    finally:
        server.kill()


def test_code_that_the_linker_discarded_lends_no_lines():
    filler = "\n".join(f"sink = sink * {i} + 1;" for i in range(3000))
    profile(build(f"volatile int sink;\nKEEP void work(void) {{ BURN(0.2); }}\nvoid unused(void) {{\n{filler}\n}}\nint main(void) {{ work(); }}",
                  "app", "-ffunction-sections", "-Wl,--gc-sections"))
    assert {row["line"] for row in rows("-d", "-g", "-i", "work") if row["file"] == "app.c"} == {"3"}


def annotated_total(text):
    return sum(int(count) for count in re.findall(r"^ *(\d+) +[\d.e-]+ :", text, re.M))


def test_annotation_adds_up_and_finds_moved_sources():
    sh("mkdir -p old/src")
    os.chdir("old/src")
    build_inlined(output="app")
    os.chdir("../..")
    sh("mv old/src/app .")
    profile("./app")
    total = counts("-x").total()
    for flags in (["-s"], ["-a"], ["-a", "-s"]):
        assert annotated_total(run("opannotate", *flags, "-x", "-i", "outer").stdout) == counts("-i", "outer").total() > 0.95 * total
    assert "inner.h" not in run("opannotate", "-s", "-x", "--exclude-file=*.h").stdout.replace('"inner.h"', "")
    sh("mv old new")
    done = run("opannotate", "-s", "-x", "-i", "outer", "--include-file=inner.h,app.c", status=1)
    assert re.search(r"\d+ samples are in 2 source files.*--search-dirs", done.stderr)
    Path("new/src/inner.h").write_bytes(INNER.replace("{", "{ /* caf\xe9 */").replace("\n", "\r\n").encode("latin-1"))
    run("opannotate", "-s", "-x", "--search-dirs=new", "-o", "out")
    lines = Path(f"out{os.getcwd()}/new/src/inner.h").read_bytes().split(b"\n")
    assert b"caf\xe9" in lines[1] and re.match(rb" +1\d\d +[\d.]+ :    BURN", lines[2])
    refused("opannotate", "-s", "-x", "--search-dirs=new", "-o", "/", saying=["overwritten"])


def test_paths_in_the_data_cannot_lead_out_of_the_output_folder(work):
    sh(f"mkdir -p a/b/out; cp {WORKLOADS}/split.c a; ln -s {work}/a a/b/out/planted")
    run("gcc", "-O2", "-g", f"-I{WORKLOADS}", f"-fdebug-prefix-map={work}=../../../..", work / "a/split.c", "-o", "app")
    profile("./app", 0.1)
    before = set(work.rglob("*"))
    run("oparchive", "-x", "--sources", "--search-dirs=.", "-o", "a/b/out")
    run("opannotate", "-s", "-x", "--search-dirs=.", "-o", "a/b/out")
    assert all(work / "a/b/out" in path.parents for path in set(work.rglob("*")) - before) and Path("a/b/out/a/split.c").exists()
