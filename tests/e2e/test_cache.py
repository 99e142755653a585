"""A cache saves time, and changes no result."""
import os
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from support import BIN, CLOCK, NOBODY, build, counts, most_of, profile, run, shortened_by_overload, stacks, start

pytestmark = pytest.mark.usefixtures("live")

COPY = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=3000"]
# Only large files are cached.
LARGE_PROGRAM = """const char ballast[2 << 20] = {1};
KEEP void NAME(void) { BURN(0.1); }
int main(void) { NAME(); return 0; }
"""


@pytest.fixture(autouse=True)
def default_cache(monkeypatch):
    for name in ("OPSUITE_CACHE_DIR", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)


def entries(top=".cache/opsuite"):
    return sorted(Path(top).glob("user-*/entry-*"))


def opens_of(path, *words):
    """The files at or below this path that a command opens."""
    run("strace", "-f", "-y", "-o", "calls", "-e", "trace=open,openat", *words)
    return [line for line in open("calls") if f"<{path}" in line.rpartition(" = ")[2]]


def report(*words, **variables):
    done = run("opreport", *words, env=os.environ | variables)
    return done.stdout, done.stderr


def let_files_settle():
    """A file that has just changed might change again without a new time stamp, and is not cached."""
    has_fine_times = os.stat(".").st_ctime_ns % 10**9 != 0
    time.sleep(0.1 if has_fine_times else 2.1)


def record_large_program(*flags):
    build(LARGE_PROGRAM, "app", "-DNAME=first_name", *flags)
    let_files_settle()
    profile("sh", "-c", "./app; /usr/bin/python3 -c 'for i in range(10**6): str(i)'")


def test_reports_are_the_same_with_a_cache_in_any_state():
    record_large_program()
    shutil.rmtree(".cache")
    flag_sets = (["-l"], ["-l", "-g"], ["-d"])
    expected = [report(*flags, OPSUITE_CACHE_DIR="") for flags in flag_sets]
    assert "first_name" in expected[0][0] and not os.path.exists(".cache")

    def assert_same(**variables):
        assert [report(*flags, **variables) for flags in flag_sets] == expected

    assert_same()
    written = {path: path.stat().st_mtime_ns for path in entries()}
    assert written and opens_of(Path(".cache/opsuite/user-0/entry-").absolute(), "opreport", "-l")
    assert_same()
    assert all(path.stat().st_mtime_ns == at for path, at in written.items() if path.stat().st_size > 100)

    for damage in (lambda data: data[:len(data) // 2], lambda data: bytes(len(data)), lambda data: data[::-1]):
        for path in entries():
            path.write_bytes(damage(path.read_bytes()))
        assert_same()
    assert_same(OPSUITE_CACHE_DIR="/proc/self")
    assert_same(OPSUITE_CACHE_DIR="app")


def test_a_second_recording_of_the_same_programs_finds_their_entries():
    record_large_program()
    run("opreport", "-l")
    before = len([path for path in entries() if b"first_name" in path.read_bytes()])
    shutil.rmtree("oprofile_data")
    profile("./app")
    let_files_settle()
    run("opreport", "-l")
    assert len([path for path in entries() if b"first_name" in path.read_bytes()]) == before == 1


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=0x0123456789abcdef0123"]], ids=["new build-id", "same build-id"])
def test_a_program_that_is_rebuilt_in_place_gets_no_stale_names(flags):
    record_large_program(*flags)
    assert counts()["first_name"] > most_of(0.1)
    before = os.stat("app")
    other = Path(build(LARGE_PROGRAM, "other", "-DNAME=other_name", *flags)).read_bytes()
    with open("app", "r+b") as same_file:
        same_file.write(other)
    os.utime("app", ns=(before.st_atime_ns, before.st_mtime_ns))
    let_files_settle()
    assert report("-l") == report("-l", OPSUITE_CACHE_DIR="")
    profile("./app")
    found = counts()
    assert found["other_name"] > most_of(0.1) and "first_name" not in found


def test_stacks_are_whole_with_the_unwind_rules_of_an_earlier_run():
    Path("load.cpp").write_text('#include <regex>\nstd::regex pattern("a+");\n')
    compile_it = ["g++", "-O2", "-c", "load.cpp"]
    profile(*compile_it)
    without_rules = set(entries())
    profile("-g", *compile_it)
    assert any(path.stat().st_size > 20_000 for path in set(entries()) - without_rules)

    profile("-g", *compile_it)
    found = Counter({stack: count for stack, count in stacks().items() if stack.startswith("cc1plus;")})
    whole = sum(count for stack, count in found.items() if ";main;toplev::main" in stack)
    assert whole + shortened_by_overload() > 0.9 * found.total()


def kernel_functions():
    run("operf", "-e", CLOCK, *COPY)
    names = {line.split()[2] for line in open("/proc/kallsyms")}
    found = counts()
    assert sum(count for name, count in found.items() if name in names) > 0.8 * found.total(), found
    return found


def bytes_read_from_kallsyms():
    run("strace", "-f", "-y", "-o", "calls", "-e", "trace=read,pread64", "-e", "status=successful", "operf", "true")
    return sum(int(line.rpartition(" = ")[2]) for line in open("calls") if "</proc/kallsyms>" in line and " = " in line)


def test_a_second_recording_has_the_kernel_s_names_without_reading_kallsyms():
    [(hottest, _)] = kernel_functions().most_common(1)
    # Each BPF program that anyone loads or unloads makes the entry out of date.
    assert any(bytes_read_from_kallsyms() < 300_000 for _ in range(5))
    assert hottest in kernel_functions()


def test_a_new_bpf_program_makes_the_kernel_s_entry_out_of_date():
    run("operf", "true")
    # A recording of a script has its own BPF program.
    other = start("operf", "-g", "-d", "other", "/usr/bin/python3", "-c", "print(flush=True); input()", stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                  env=os.environ | {"OPSUITE_CACHE_DIR": ""})
    other.stdout.readline()
    try:
        assert bytes_read_from_kallsyms() > len(Path("/proc/kallsyms").read_bytes()) / 2
    finally:
        other.communicate(b"\n")


def test_a_plain_user_gets_nothing_from_root_in_a_shared_folder(monkeypatch):
    os.mkdir("shared")
    os.chmod("shared", 0o1777)
    monkeypatch.setenv("OPSUITE_CACHE_DIR", os.path.abspath("shared"))
    profile("true")
    assert entries("shared")
    for path in entries("shared"):
        run(*NOBODY, "cat", path, status=1)

    shutil.copy(BIN / "operf", "my-operf")
    run(*NOBODY, "./my-operf", "-d", "shared/session", "true")
    holders = {path.parent.name for path in entries("shared") if b"_stext" in path.read_bytes()}
    assert holders == {"user-0"}


def test_a_home_of_someone_else_gets_no_files_of_root():
    os.mkdir("home")
    os.chown("home", 65534, 65534)
    os.mkdir("caches")
    run("operf", "true", env=os.environ | {"HOME": os.path.abspath("home"), "XDG_CACHE_HOME": os.path.abspath("caches")})
    assert not os.listdir("home") and entries("caches/opsuite")


def test_the_daemon_and_the_field_preset_keep_no_cache(daemon):
    run("opcontrol", "--start")
    run("opcontrol", "--shutdown")
    run("operf", "--preset=field", "-d", "field", "true")
    assert not os.path.exists(".cache")
