"""doc/boards.md's way by hand, by its own commands, on a board with no module loaded and a read-only root."""
import os
import re
import shutil
from pathlib import Path

import pytest
from support import BIN, TOP, counts, run, shares

# After the dump, the daemon has read the module's symbols.
BURN = "echo 900 > /sys/module/hotmod/parameters/burn; opcontrol --session-dir=/tmp/profile --dump; rmmod hotmod"
# Init code is freed at once, so it has names only if the daemon is no longer busy with the kernel's own symbols.
SETTLE = ("opcontrol --session-dir=/tmp/profile --dump; "
          "while grep -q '^State:.R' /proc/$(cat /tmp/profile/lock)/task/*/status; do sleep 0.1; done")
LOADS = {"first": f"{SETTLE}; insmod hotmod.ko init_ms=800; {BURN}", "second": f"insmod hotmod.ko; {BURN}"}

# The board has no network. On the workstation, the folder $BOARD stands for its root.
COPYING = """
ssh() { shift; "${@/#\\//$BOARD/}"; }
"""


def commands_of(step):
    page = (TOP / "doc/boards.md").read_text()
    section = re.search(rf"^### {step}\. .*?(?=^##)", page, re.M | re.S)[0]
    return [line.replace("mydriver", "hotmod") for line in re.findall(r"^    (\S.*)", section, re.M)]


def smallest_build():
    folder = TOP / "build/armhf/smallest/bin"
    assert (folder / "oprofiled").exists(), "run utils/cross-build --smallest armhf first"
    return folder


def on_workstation(commands, board, **options):
    environment = os.environ | {"BOARD": str(board), "HOME": os.getcwd(), "PATH": f"{BIN}:{os.environ['PATH']}"}
    return run("bash", "-ec", COPYING + "\n".join(commands), env=environment, **options)


@pytest.fixture(scope="module")
def out(arch, driver, tmp_path_factory):
    """Follows steps 1 and 2, the second twice over. Gives the folder that came back from the board."""
    board = tmp_path_factory.mktemp(f"{arch}-bare")
    os.chdir(board)
    copying = [line.replace("armhf", arch) for line in commands_of(1)]
    on_workstation(copying, board, cwd=TOP)
    for file in [*driver.glob("*.ko"), TOP / "tests/board/first-modules.sh", TOP / "tests/board/products.sh"]:
        shutil.copy(file, "tmp")
    shutil.copy(TOP / "packaging/init/oprofiled", "tmp/oprofiled.init")
    if arch == "armhf":
        shutil.copytree(smallest_build(), "tmp/smallest")
    script = ["set -e", "! touch /root/file 2> /dev/null || exit 1",
              "echo 0 > /proc/sys/kernel/perf_cpu_time_max_percent"]  # or slow emulated interrupts would lower the rate
    for name, load in LOADS.items():
        steps = [load if line.startswith("# run the load") else line for line in commands_of(2)]
        script += ["{", *steps, f"}} > out/{name}.txt 2> out/{name}.err", f"mkdir -p out/{name}/tmp; cp profile.opz out/{name}/tmp"]
    script += ["sh first-modules.sh", f"sh products.sh /tmp/{'smallest' if arch == 'armhf' else 'bin'}",
               "find out -path '*/saved/*' -size +1000k | xargs -r rm\n"]  # copies of the tools would take minutes over the console
    Path("tmp/job.sh").write_text("\n".join(script))
    done = run(TOP / "tests/board/run-bare", arch, "tmp", "job.sh", status=None)
    assert done.returncode == 0, [done.stdout, done.stderr, *(file.read_text() for file in Path("tmp/out").glob("*.err"))]
    return board / "tmp/out"


def test_the_board_names_the_driver_and_each_round_stands_alone(out):
    for name in LOADS:
        report = (out / f"{name}.txt").read_text()
        hotter, cooler = map(int, re.findall(r"^(\d+) +[\d.]+ .*\bspin$", report, re.M))
        assert hotter / (hotter + cooler) == pytest.approx(0.75, abs=0.1)
        assert bool(re.search(r"^\d{2,} .*hotmod_init$", report, re.M)) == (name == "first")
        assert "the settings were not saved" in (out / f"{name}.err").read_text()


def test_the_workstation_annotates_the_latest_round(out, driver, tmp_path):
    os.chdir(tmp_path)
    shutil.copytree(driver, "driver")
    for name in LOADS:
        text = on_workstation(commands_of(3), out / name).stdout
        totals = re.findall(r'file : "/driver/(\w+\.c)"\n \* \n \* +(\d+)', text)
        in_place, from_archive = dict(totals[:len(totals) // 2]), dict(totals[len(totals) // 2:])
        assert in_place == from_archive
        on_board = re.findall(r"^(\d+) +[\d.]+ .*\bspin$", (out / f"{name}.txt").read_text(), re.M)
        assert [int(in_place[file]) for file in ("alpha.c", "beta.c")] == pytest.approx(list(map(int, on_board)), abs=10)
        assert (int(in_place.get("main.c", 0)) > 50) == (name == "first"), "its init code"
        assert re.search(r"^ +\d+ +[\d.]+ :\s+(x = x \* 33 \+ n|while \(n--\))", text, re.M)


def test_modules_are_named_however_they_come_and_go(out):
    assert (out / "no-modules.txt").read_text() == "" and "[__builtin__kprobes]" in (out / "last-symbol.txt").read_text()
    session = f"--session-dir={out}/modules"
    assert shares(session, "session:first", "hotmod")["spin"] > 70
    assert shares(session, "hotmod")["spin"] > 70
    assert shares(session, "other_mod")["other_spin"] > 70
    assert counts(session, "leaves")["own_leaf"] > 10


def noted(out, name):
    """What a command of products.sh has printed, and its status."""
    text, status = (out / f"products/{name}.txt").read_text().rsplit("status ", 1)
    return text, int(status)


def test_the_init_script_controls_one_daemon(out):
    statuses = {"before": 3, "start": 0, "again": 0, "running": 0, "restart": 0, "stop": 0, "after": 3, "stop-again": 0, "bad-flags": 1}
    assert {name: noted(out, name)[1] for name in statuses} == statuses
    assert "running already" in noted(out, "again")[0] and re.search(r"with pid \d+$", noted(out, "running")[0])
    assert "--no-such-flag" in noted(out, "bad-flags")[0]


def test_the_init_script_runs_the_field_preset_on_a_read_only_root(out):
    assert noted(out, "default-flags")[0].split() == ["oprofiled", "--session-dir=/tmp/oprofile", "--preset=field"]
    assert "/var/lib/oprofile is read-only" in noted(out, "start")[0]


def test_the_init_script_lets_the_daemon_write_its_named_samples(out):
    """The preset writes nothing before the end. On armhf, this is the smallest daemon."""
    assert counts(f"--session-dir={out}/products/default", "hotmod")["spin"] > 5
    chosen = f"--session-dir={out}/products/chosen"
    assert counts(chosen, "hotmod")["spin"] > 100
    assert re.search(r"vfs_write;.*;spin \d+$", run("opreport", chosen, "--format=folded").stdout, re.M), "the kernel's own functions"


def test_only_the_smallest_build_tells_of_lacking_parts(out, arch):
    check, status = noted(out, "check")
    assert status == 0
    if arch != "armhf":
        assert "built without" not in check
        return
    for subject, option in {"eBPF": "EBPF", "seccomp": "SECCOMP", "tracepoints": "TRACEPOINTS", "libpfm4": "LIBPFM"}.items():
        assert re.search(rf"^{subject}: +no .*built without {subject}; build it with -DOPSUITE_{option}=ON$", check, re.M)
    for event, lack in {"sched": "tracepoints", "irq-time": "tracepoints", "L1D_CACHE_MISS_OF_THIS_CPU": "libpfm4"}.items():
        text, status = noted(out, event)
        assert status == 1 and f"built without {lack}" in text, text


def test_the_daemons_fit_a_products_flash_and_licence():
    smallest, whole = smallest_build() / "oprofiled", TOP / "build/armhf/bin/oprofiled"
    print(f"armhf: the smallest oprofiled is {smallest.stat().st_size} bytes")
    assert smallest.stat().st_size <= 1_500_000 and whole.stat().st_size <= 3_000_000
    run(TOP / "utils/check-licences", *smallest_build().iterdir(), whole)
    assert not {"libseccomp", "libpfm", "libbpf", "libelf", "libarchive"} & set(run(TOP / "utils/check-licences", "--list", smallest).stdout.split())
