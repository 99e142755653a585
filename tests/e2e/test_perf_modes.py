"""What perf record writes in each of its modes, judged by what perf script reads from it."""
import os
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from support import BIN, assert_known_chains, build, burned, burner, counts, most_of, refused, rows, run, sh, stacks, start, wait_until

pytestmark = pytest.mark.usefixtures("live")
RECORD = "perf record -q --no-bpf-event -o perf.data"
FAULTS = """#include <sys/mman.h>
static inline __attribute__((always_inline)) void fault(long pages, int pause) {
    volatile char* memory = mmap(0, pages << 12, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void*)memory, pages << 12, MADV_NOHUGEPAGE);
    for (long page = 0; page < pages; ++page)
        for (volatile int i = memory[page << 12] = 0; i < pause; i = i + 1) {}
}
KEEP void trickle(void) { fault(500, 400000); }
KEEP void burst(void) { fault(30000, 0); }
int main(void) { trickle(); burst(); return 0; }
"""


def perfs_symbols(flags="-i perf.data"):
    """The samples and the sum of periods of each event and symbol."""
    samples, periods = Counter(), Counter()
    for period, event, name in re.findall(r"^ *(\d+) +(\S+): +\w+ (.*)$", sh(f"perf script -G -F period,event,ip,sym {flags}"), re.M):
        samples[event, name] += 1
        periods[event, name] += int(period)
    return samples, periods


def covered():
    report = run("opreport", "--format=json").stdout
    return [float(re.search(rf'"{key}": ([\d.e+]+)', report)[1]) for key in ("start", "end")]


@pytest.mark.parametrize("flags, told", [
    ("--threads", ""), ("--threads -z", ""), ("--overwrite", "--overwrite"), ("--tail-synthesize -a", ""), ("-B", ""), ("--buildid-mmap", ""),
    ("-s", ""), ("-d --phys-data -W", "data addresses, data sources, latencies"), ("--per-thread", "no times"), ("-D 20", ""),
    ("--switch-events --namespaces", "context switches, namespaces"), ("-I --all-cgroups", "registers"), ("-R", "raw fields")])
def test_a_mode_gives_perfs_samples_and_names_what_is_left_out(flags, told):
    seconds = 0.6 if "-D" in flags else 0.1  # a delayed start comes late on a busy machine
    app = build(f"#include <unistd.h>\nKEEP void hot(void) {{ BURN({seconds}); }}\nint main(void) {{ usleep(1000); hot(); }}")
    sh(f"{RECORD} -N -e cpu-clock {flags} {app}")
    said = run("opimport", "perf.data").stderr
    assert told in said and (told or "-a" in flags or not said), said
    theirs = sh("perf script -F ip,sym").splitlines()
    assert counts()["hot"] == sum(line.endswith(" hot") for line in theirs) > 50 and counts(by="image").total() == len(theirs)


def test_a_folder_that_lacks_a_file_is_refused():
    sh(f"{RECORD} -B -e cpu-clock --threads {burner('hot', seconds=0.05)}")
    refused("opimport", "perf.data/data", saying=["--threads", "folder"])
    os.rename("perf.data/data.0", "perf.data/data.1")
    refused("opimport", "perf.data", saying=["data.0"])


@pytest.mark.parametrize("form", ["", "-o - > perf.data"])
def test_a_running_process_is_named_from_the_tail(form):
    app = start(burner("hot", seconds=20))
    try:
        wait_until(lambda: "libc" in Path(f"/proc/{app.pid}/maps").read_text())
        sh(f"{RECORD} -N -e cpu-clock:u --overwrite {form} -p {app.pid} sleep 0.5")
    finally:
        app.kill()
        app.wait()
    run("opimport", "perf.data")
    assert counts()["hot"] > 0.9 * counts().total()


def test_the_parts_of_a_run_add_up():
    sh(f"{RECORD} -e cpu-clock:u -m 4 --switch-output=16K {burner('hot', seconds=0.6)}")
    parts = sorted(Path().glob("perf.data.*"))
    run("opimport", *parts)
    theirs = sum(len(sh(f"perf script -F ip -i {part}").splitlines()) for part in parts)
    assert len(parts) > 1 and counts().total() == theirs and counts()["hot"] > 0.9 * theirs


@pytest.mark.parametrize("form", ["perf.data", "- > perf.data"])
def test_a_groups_counters_are_read_at_its_leaders_samples(form):
    sh(f"{RECORD} -N -o {form} -e '{{cpu-clock:u,page-faults:u}}:S' {build(FAULTS)}")
    run("opimport", "perf.data")
    samples, periods = perfs_symbols()
    total = sum(period for (event, name), period in periods.items() if event.startswith("page-faults"))
    ours = {row["symbol"]: row for row in rows("-l", "event:page-faults")}
    for name in ("burst", "trickle"):
        assert int(ours[name]["samples"]) == samples["page-faults:u", name]
        assert float(ours[name]["percent"]) == pytest.approx(100 * periods["page-faults:u", name] / total, abs=0.01)


def test_folded_stacks_and_gprof_weigh_samples_by_period():
    app = build(FAULTS)
    sh(f"{RECORD} -N -e page-faults:u -F 1000 {app}")
    run("opimport", "perf.data")
    periods = Counter({name: period for (event, name), period in perfs_symbols()[1].items()})
    assert (stacks()["app;burst"], stacks()["app;trickle"]) == (periods["burst"], periods["trickle"])
    run("opgprof", app)
    share = float(re.search(r"^ *([\d.]+) .* burst$", sh(f"gprof -b -p {app}"), re.M)[1])
    assert share == pytest.approx(100 * periods["burst"] / sum(periods[name] for name in ("burst", "trickle", "main", "_start")), abs=0.5)


def test_a_tracepoint_that_states_amounts_is_weighed_by_them():
    sh(f"{RECORD} -N -e sched:sched_stat_runtime {burner('hot', seconds=0.1)}")
    assert "raw fields" in run("opimport", "perf.data").stderr
    assert stacks().total() == perfs_symbols()[1].total() > 1e7


def test_events_of_one_name_stay_apart():
    sh(f"{RECORD} -N -e cpu-clock:u -e cpu-clock:u -e cpu-clock {burner('hot', seconds=0.1)}")
    run("opimport", "perf.data")
    found = counts(by="event")
    theirs = Counter(sh("perf script -F event").split())
    assert set(found) == {"cpu-clock:u", "cpu-clock:u#2", "cpu-clock"}
    assert (found["cpu-clock:u"] + found["cpu-clock:u#2"], found["cpu-clock"]) == (theirs["cpu-clock:u:"], theirs["cpu-clock:"])
    assert found["cpu-clock:u"] == pytest.approx(found["cpu-clock:u#2"], rel=0.3)


def test_each_loss_counts_once():
    perf = start(*f"{RECORD} -N -m 1 -e cpu-clock -c 100000".split(), build("""#include <signal.h>
#include <unistd.h>
int main(void) { kill(getppid(), SIGSTOP); BURN(0.1); kill(getppid(), SIGCONT); BURN(0.2); return 0; }
"""))
    perf.wait()
    run("opimport", "perf.data")
    totals = [int(number) for number in re.findall(r"lost samples :(\d+)", sh("perf report -D"))]
    said = run("opreport").stderr
    assert f" {sum(totals)} samples were lost" in said and "perf record -m" in said and "hardware" not in said


def test_binaries_come_from_the_build_id_cache(monkeypatch):
    sh(f"{RECORD} -e cpu-clock -c 1000000 --call-graph=dwarf,16384 -m 8M {build('chain.c')} 0.2; rm app; mv .debug cache")
    burner("another")
    run("opimport", "perf.data")
    assert "leaf" not in counts()
    monkeypatch.setenv("PERF_BUILDID_DIR", "cache")
    run("opimport", "perf.data")
    assert_known_chains(stacks(), 5)
    cached = next(Path("cache").rglob("app/*/elf"))
    shutil.copy("app", cached)
    run("opimport", "perf.data")
    assert not {"leaf", "another"} & set(counts())


def test_another_kernels_names_and_vdso_come_from_the_cache():
    sh(f"{RECORD} -e cpu-clock {build('pages.c')}")
    run("opimport", "perf.data")
    expected = counts()
    data = Path("perf.data").read_bytes()
    for old, name in re.findall(r"(\w{40}) +(\[\S+\])", sh("perf buildid-list")):
        new = "00" + old[2:-2] + "ff"
        data = data.replace(bytes.fromhex(old), bytes.fromhex(new))
        entry = Path(f".debug/.build-id/00/{new[2:]}")
        entry.mkdir(parents=True)
        file = "vdso" if name == "[vdso]" else "kallsyms"
        (entry / file).write_bytes(Path(f".debug/{name}/{old}/{file}").read_bytes().replace(bytes.fromhex(old), bytes.fromhex(new)))
    Path("perf.data").write_bytes(data)
    run("opimport", "perf.data")
    assert counts() == expected and counts("[[]vdso]")["clock_gettime"] > 0
    shutil.rmtree(".debug")
    run("opimport", "perf.data")
    assert counts() != expected


def test_a_program_that_is_replaced_during_the_recording_gets_no_false_names():
    burner("first", "app", seconds=0.1)
    burner("second", "next", seconds=0.1)
    sh(f"{RECORD} -e cpu-clock:u -c 1000000 sh -c './app; mv app old; mv next app; ./app'")
    run("opimport", "perf.data")
    assert counts()["second"] == burned(0.1) and "--buildid-mmap" in run("opreport", "-l").stderr


@pytest.mark.parametrize("flags", ["", "-k CLOCK_MONOTONIC_RAW", "-o - > perf.data"])
def test_dates_survive_copying_and_piping(flags):
    app = burner("hot", seconds=0.1)
    before = time.time()
    sh(f"{RECORD} -B -e cpu-clock {flags} {app}")
    after = time.time()
    for modified in (before - 1e6, before + 1e6):
        os.utime("perf.data", (modified, modified))
        assert "guess" not in run("opimport", "perf.data").stderr
        assert before < covered()[0] < covered()[1] < after
    sh(f"gzip perf.data; zcat perf.data.gz | {BIN}/opimport -")
    assert before < covered()[0] < covered()[1] < after
    refused("opimport", "perf.data.gz", saying=["gzip -dc"])


def test_ctrl_c_ends_a_piped_recording_and_not_its_import():
    app = build("""#include <stdio.h>
KEEP void hot(void) { BURN(0.1); fclose(fopen("ready", "w")); BURN(20); }
int main(void) { hot(); return 0; }
""")
    perf = start(*f"{RECORD} -e cpu-clock -c 1000000 -o - {app}".split(), stdout=subprocess.PIPE)
    importer = start("opimport", "-", stdin=perf.stdout, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(lambda: Path("ready").exists() and re.search(r"SigCgt:.*[2367abef]\n", Path(f"/proc/{importer.pid}/status").read_text()))
    for process in (importer, perf):
        process.send_signal(signal.SIGINT)
    perf.wait()
    assert importer.wait() == 0 and counts()["hot"] > most_of(0.1)


def test_injected_build_ids_and_cgroups():
    sh(f"{RECORD} -o - -e cpu-clock -c 1000000 --all-cgroups -I {burner('hot', seconds=0.1)} | perf inject -b > injected; cp app copy; mv copy app")
    run("opimport", "injected", "--separate-cgroup")
    assert counts()["hot"] > most_of(0.1) and all(row["cgroup"].startswith("/") for row in rows())


def test_recordings_without_samples_are_refused_with_their_cause():
    sh(f"perf stat record -o counted true 2> /dev/null; {RECORD} -n -c 1000 true")
    refused("opimport", "counted", saying=["perf stat report"])
    refused("opimport", "perf.data", saying=["no samples"])
