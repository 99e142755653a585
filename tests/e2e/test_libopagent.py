"""libopagent: its interface as installed, the dump that it writes, and what opsuite and perf make of that."""
import re
import struct
from collections import Counter, namedtuple
from pathlib import Path

import pytest
from support import BIN, CLOCK, NOBODY, TOP, WORKLOADS, counts, most_of, profile, rows, run

SOURCES = TOP / "tests/agents"
OPROFILE_FUNCTIONS = ["op_open_agent", "op_close_agent", "op_write_native_code", "op_write_debug_line_info",
                      "op_unload_native_code", "op_major_version", "op_minor_version"]
Function = namedtuple("Function", "name start size lines")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """The installed libraries. `calls` is built as pkg-config says, and `old_agent` as OProfile's manual does."""
    top = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BIN.parent, "--component", "agents", "--prefix", top)
    lib = next(top.rglob("pkgconfig")).parent
    flags = run("pkg-config", "--cflags", "--libs", lib / "pkgconfig/opagent.pc").stdout.split()
    run("gcc", "-pthread", SOURCES / "calls.c", "-o", top / "calls", *flags, f"-Wl,-rpath,{lib}")
    run("gcc", "-D_GNU_SOURCE", f"-I{WORKLOADS}", SOURCES / "old_agent.c", "-o", top / "old_agent",
        f"-L{lib}/oprofile", "-lopagent", f"-Wl,-rpath,{lib}/oprofile")
    return namedtuple("Prefix", "top lib")(top, lib)


@pytest.fixture(autouse=True)
def dumps_stay_here(work, monkeypatch):
    monkeypatch.setenv("JITDUMPDIR", str(work))


def functions_in(path):
    """Reads a dump as perf's specification has it. Records must fill it, and lines must precede their code."""
    data = path.read_bytes()
    magic, version, at, _, _, pid = struct.unpack_from("6I", data)
    assert (magic, version, path.name) == (0x4a695444, 1, f"jit-{pid}.dump")
    found, described, lines = [], None, []
    while at < len(data):
        kind, size = struct.unpack_from("II", data, at)
        if kind == 2:
            described, count = struct.unpack_from("QQ", data, at + 16)
            row = at + 32
            for _ in range(count):
                lines.append(struct.unpack_from("QI", data, row))
                row = data.index(0, row + 16) + 1
        else:
            start, code_size = struct.unpack_from("QQ", data, at + 32)
            assert kind == 0 and described in (None, start)
            found.append(Function(data[at + 56:at + size - code_size - 1].decode(), start, code_size, lines))
            described, lines = None, []
        at += size
    assert at == len(data)
    return found


def dumps_of(prefix, case):
    run(prefix.top / "calls", case)
    return [functions_in(path) for path in Path().glob("opagent-*/*")]


def exports_of(library):
    return {line.split()[2] for line in run("nm", "-D", "--defined-only", library).stdout.splitlines() if " A " not in line}


def needs_of(library):
    return set(re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", library).stdout))


def test_the_libraries_export_their_interface_and_need_only_libc(prefix):
    library, agent = prefix.lib / "libopagent.so", prefix.lib / "libjvmti_oprofile.so"
    assert exports_of(library) == {f"{name}@@OPAGENT_1.0" for name in OPROFILE_FUNCTIONS} | {"op_write_code_with_lines@@OPSUITE_1.0"}
    assert exports_of(agent) == {"Agent_OnLoad", "Agent_OnAttach"}
    assert (needs_of(library), needs_of(agent)) == ({"libc.so.6"}, {"libc.so.6", "libopagent.so.1"})
    for one in (library, agent):
        assert "BIND_NOW" in run("readelf", "-d", one).stdout
        assert re.search(r"GNU_STACK.* RW ", run("readelf", "-lW", one).stdout)


@pytest.mark.parametrize("language, standard", [("c", "c89"), ("c++", "c++98"), ("c++", "c++20")])
def test_the_header_compiles_alone(prefix, language, standard):
    run("gcc", "-x", language, f"-std={standard}", "-pedantic-errors", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", prefix.top / "include/opagent.h")


@pytest.mark.parametrize("case", ["refusals", "failed_writes", "closed_descriptors"])
def test_trouble_leaves_the_dump_whole(prefix, case):
    assert dumps_of(prefix, case) == [[("kept", 16, 4, [])]]


def test_lines_reach_their_function_in_any_order(prefix):
    [written] = dumps_of(prefix, "lines")
    assert [(one.name, one.lines) for one in written] == [
        ("f", []), ("g", []), ("f", [(16, 1)]), ("f", [(16, 1), (18, 2)]), ("lines_first", [(48, 3)]), ("over_g", [])]


def test_huge_code_is_written_in_parts(prefix):
    [parts] = dumps_of(prefix, "huge_code")
    assert [((one.start - (1 << 30)) >> 20, one.size >> 20) for one in parts] == [(0, 8), (8, 8), (16, 4)]


def test_threads_share_a_dump_and_children_that_write_get_their_own(prefix):
    *children, parent = sorted(dumps_of(prefix, "threads_and_forks"), key=len)
    assert children == [[("in_child", 16, 4, [])]] * 5
    assert {one.start: one.lines for one in parent} == {
        (base << 16) + 16 * i: [((base << 16) + 16 * i, i + 1)] for base in range(1, 5) for i in range(200)}


def test_the_dump_is_private_and_a_bad_folder_is_an_error(prefix, monkeypatch):
    run(prefix.top / "calls", "lines")
    [dump] = Path().glob("opagent-*/*")
    assert (dump.parent.stat().st_mode & 0o777, dump.stat().st_mode & 0o777) == (0o700, 0o600)
    monkeypatch.setenv("JITDUMPDIR", "absent")
    assert "No such file" in run(prefix.top / "calls", "lines", status=2).stderr


def assert_old_agents_split(found, is_unloaded):
    assert found["with_lines"] > most_of(0.3) and found["in_child"] > most_of(0.15) and found["without_code"] > most_of(0.15), found
    assert sum(count for name, count in found.items() if is_unloaded(name)) > most_of(0.15), found


@pytest.mark.usefixtures("live")
def test_an_agent_for_oprofile_gives_names_lines_and_code(prefix):
    Path("toy.src").write_text("enter\nloop\n")
    profile(prefix.top / "old_agent")
    assert_old_agents_split(counts(), lambda name: name.startswith("anon (tgid:"))
    lines = Counter()
    for row in rows("-d", "-g", "-i", "with_lines"):
        lines[row["file"], row["line"]] += int(row["samples"])
    assert lines["toy.src", "2"] > most_of(0.3), lines
    assert "dec " in run("opannotate", "-a", "-i", "with_lines").stdout
    assert "no assembly" in run("opannotate", "-a", "-i", "without_code", status=1).stderr


@pytest.mark.usefixtures("live")
def test_perf_reads_the_dump(prefix):
    event, period = CLOCK.split(":")
    run("perf", "record", "-q", "-N", "-k", "mono", "-e", event, "-c", period, "-o", "perf.data", prefix.top / "old_agent")
    assert "unknown" not in run("perf", "inject", "--jit", "-i", "perf.data", "-o", "named.data").stderr
    sampled = run("perf", "script", "-i", "named.data", "-F", "ip,sym").stdout.splitlines()
    assert_old_agents_split(Counter(line.split()[-1] for line in sampled), lambda name: name == "[unloaded]")


@pytest.mark.usefixtures("live")
def test_a_plain_user_in_a_container_without_a_usable_folder(prefix):
    run("cp", prefix.top / "old_agent", prefix.lib / "libopagent.so.1", ".")
    script = (f"mount -t tmpfs -o noexec none /var/tmp; mount -t tmpfs -o ro none /tmp; unset JITDUMPDIR TMPDIR; "
              f"LD_LIBRARY_PATH=/proc/self/cwd {' '.join(NOBODY)} ./old_agent; ls -A /var/tmp")
    assert profile("unshare", "-m", "-p", "-f", "--mount-proc", "sh", "-ec", script).stdout == ""
    assert counts()["with_lines"] > most_of(0.3)
