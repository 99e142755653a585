"""Lines and inlined calls, from wherever the DWARF is kept, and their annotation."""
import os
import re
import shutil
import socket
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from support import WORKLOADS, build, counts, own_programs, profile, refused, rows, run, sh, start, wait_until

pytestmark = pytest.mark.usefixtures("live")
INNER = "static inline __attribute__((always_inline)) void inner(void)\n{\n    BURN(0.15);\n}\n"
SPLIT = "objcopy --only-keep-debug app app.debug; strip app;"


def build_inlined(*flags, compiler="gcc", output="app"):
    Path("inner.h").write_text(INNER)
    return build('#include "inner.h"\nKEEP void outer(void)\n{\n    inner();\n    BURN(0.05);\n}\nint main(void) { outer(); }\n', output, *flags, compiler=compiler)


def assert_inlined(*words):
    assert [(row["symbol"], row["inlined_in"]) for row in rows("--inline", "-x", *words)[:2]] == [("inner", "outer"), ("outer", "")]
    lines = Counter()
    for row in rows("-d", "-g", "-x", *words):
        lines[row["file"], row["line"]] += int(row["samples"])
    assert {(file, line) for (file, line), count in lines.items() if file and count > 8} == {("inner.h", "3"), ("app.c", "6")}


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
    total = counts(own_programs(), "-x").total()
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


def explained_as_missing():
    """Also checks that no report blames the compiler's flags."""
    explained = run("opreport", "--explain", "-x", "-i", "outer,*/app")
    for done in (explained, run("opreport", "--inline", "-g", "-x", "-i", "outer,inner,*/app")):
        assert " -g" not in done.stdout + done.stderr
    return "\n".join(re.findall(r"^  missing: +(.*)", explained.stdout, re.M))


def build_id_file(binary="app"):
    return sh(rf"readelf -n {binary} | sed -nE 's,.*Build ID: (..)(.*),.build-id/\1/\2,p'").strip()


@pytest.mark.parametrize("strip", ["strip", "strip -g"])
@pytest.mark.parametrize("has_link", [True, False])
def test_a_missing_or_stale_debug_file_is_named(strip, has_link):
    build_inlined("-O1", output="other")
    build_inlined()
    sh(f"objcopy --only-keep-debug app own.dbg; {strip} app")
    if has_link:
        sh("objcopy --add-gnu-debuglink=own.dbg app")
    sh("mkdir far; mv own.dbg far")
    profile("./app")
    by_id = build_id_file() + ".debug"
    assert re.search(f"{'own.dbg.*' if has_link else ''}/usr/lib/debug/{by_id}.* was not found", explained_as_missing())
    stale = "own.dbg" if has_link else "app.debug"
    sh(f"objcopy --only-keep-debug other {stale}")
    assert f"/{stale} belongs to another build" in explained_as_missing()
    sh(f"install -D far/own.dbg far/{by_id}; rm far/own.dbg")
    assert_inlined("--image-path=far")


def test_a_program_that_never_had_dwarf_gets_the_advice_to_use_g():
    profile(build_inlined("-g0"))
    done = run("opreport", "--explain", "-x")
    assert "build it with -g" in done.stdout and "missing:" not in done.stdout


@pytest.mark.parametrize("form", ["", "--dwarf-5"])
def test_a_missing_or_stale_dwz_file_is_named(form, work):
    build_inlined()
    sh(f"cp app twin; dwz {form} -m common.debug -M $PWD/common.debug app twin; mkdir far; mv common.debug far")
    profile("./app")
    assert f"{work}/common.debug was not found" in explained_as_missing()
    assert "common.debug was not found" in run("opreport", "--inline", "-x").stderr
    sh(f"sed -i s/inner/wrong/ app.c; sed s/inner/wrong/ inner.h > wrong.h; gcc -O2 -g -D_GNU_SOURCE -pthread -I{WORKLOADS} $PWD/app.c -o a;"
       f"cp a b; dwz {form} -m common.debug a b")
    assert f"{work}/common.debug belongs to another build" in explained_as_missing()
    assert {name for name, count in counts("--inline", "-x", own_programs()).items() if count > 8} == {"outer", "(inlined function without a name)"}
    assert rows("--inline", "-x", "--image-path=far")[0]["symbol"] == "inner"


@pytest.mark.parametrize("compiler, version", [("gcc", "-gdwarf-4"), ("clang", "-gdwarf-5")])
def test_missing_or_stale_split_dwarf_is_named(compiler, version, work):
    build_inlined("-gsplit-dwarf", version, compiler=compiler)
    [dwo] = work.glob("*.dwo")
    sh(f"llvm-dwp -o own.package {dwo}; mv {dwo} own")
    profile("./app")
    assert f"{dwo} was not found" in explained_as_missing() and f"{work}/app.dwp" in explained_as_missing()
    assert dwo.name in run("opreport", "--inline", "-x").stderr and dwo.name not in run("opreport", "-l", "-g", "-x").stderr
    sh(f"echo 'int other(void) {{ return 1; }}' > other.c; {compiler} -g {version} -gsplit-dwarf -c other.c; mv other.dwo {dwo}; llvm-dwp -o app.dwp {dwo}")
    assert f"{dwo} belongs to another build" in explained_as_missing()
    assert re.search("app.dwp.* belongs to another build", explained_as_missing())
    sh(f"rm {dwo}; mv own.package app.dwp")
    assert re.search("app.dwp.* cannot be read", explained_as_missing()) or "inner" in counts("--inline", "-x")
    sh(f"mv own {dwo}")
    assert not explained_as_missing()
    assert_inlined()


def test_perfs_build_id_cache_names_a_program_that_was_rebuilt():
    run("perf", "record", "-o", "perf.data", "-e", "cpu-clock:u", "-c", "1000000", build_inlined())
    build("int main(void) {}")
    run("opimport", "--session-dir=oprofile_data", "perf.data", env={"HOME": "/nonexistent"})  # as on another machine
    assert "~/.debug" in run("opreport", "-l").stderr
    for folder in (".debug", ".debug/.build-id/"):
        assert_inlined(f"--image-path={folder}")
    run("oparchive", "--image-path=.debug", "-o", "packed")
    shutil.rmtree(".debug")
    assert_inlined("archive:packed")


@pytest.mark.parametrize("binary, debug", [("", ".debug"), ("/elf", "/debug")])
def test_a_folder_is_searched_by_build_id(binary, debug):
    build_inlined()
    sh(SPLIT + f"install -D app store/{build_id_file()}{binary}; install -D app.debug store/{build_id_file()}{debug}; rm app.debug")
    profile("./app")
    sh("rm -r app oprofile_data/samples/current/saved")
    assert_inlined("--image-path=store")
    assert "<outer>" in run("opannotate", "-a", "-x", "--image-path=store").stdout
