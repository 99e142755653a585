"""What the collectors record as labels and values. test_label_reports.py has what reports make of them."""
import json
import os
import shutil
import socket
from collections import Counter
from pathlib import Path

import pytest
from support import CLOCK_PERIOD, NOBODY, ROOM_FOR_STACKS, TOP, build, burned, burner, cgroups, command, counts, most_of, own_programs, profile, refused, rows, run

pytestmark = pytest.mark.usefixtures("live")

# fault(n) takes exactly n page faults, in the thread that calls it.
FAULTS = """#include <pthread.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <sys/mman.h>
    #include <sys/prctl.h>
    KEEP void fault(int pages) {
        volatile char* memory = mmap(0, pages * 4096L, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise((void*)memory, pages * 4096L, MADV_NOHUGEPAGE);
        for (int page = 0; page < pages; ++page) memory[page * 4096L] = 1;
        munmap((void*)memory, pages * 4096L);
    }
"""
EVERY_FAULT = ["-e", "page-faults:1", "--buffer-size=400000"]


def by(keys, *words):
    found = Counter()
    for row in rows(f"--by={keys}", *words):
        values = tuple(row[key] for key in keys.split(","))
        found[values if len(values) > 1 else values[0]] += int(row["samples"])
    return found


@pytest.mark.parametrize("scope", [[], ["-g", "--unwind=fp"], ["-s"]])
def test_a_sample_has_the_name_that_its_thread_had_at_that_time(scope):
    app = build(FAULTS + """
        void* work(void* unused) { fault(10); prctl(PR_SET_NAME, "reader"); fault(200); prctl(PR_SET_NAME, "writer"); fault(300); return 0; }
        int main(void) { pthread_t thread; pthread_create(&thread, 0, work, 0); pthread_join(thread, 0); fault(40); }""")
    run("operf", *EVERY_FAULT, *scope, app)
    assert by("process,thread", "-i", "fault", own_programs()) == {("app", "app"): 50, ("app", "reader"): 200, ("app", "writer"): 300}
    assert counts(own_programs(), "label:thread=wri*")["fault"] == 300


def test_containers_are_told_by_their_cgroups():
    docker, podman, containerd = "d" * 64, "0a" * 32, "c1" * 32
    paths = {f"system.slice/docker-{docker}.scope": docker, f"libpod_parent/libpod-{podman}": podman,
             f"kubepods.slice/cri-containerd-{containerd}.scope": containerd,
             "machine.slice/systemd-nspawn@web.service/payload": "web", "system.slice/cron.service": None}
    app = build(FAULTS + "int main(int count, char** words) { fault(atoi(words[1])); }")
    with cgroups(*paths) as folders:
        script = "; ".join(f"sh -c 'echo $$ > {folder}/cgroup.procs; exec {app} {100 * (i + 1)}'" for i, folder in enumerate(folders))
        run("operf", *EVERY_FAULT, "sh", "-c", script)
    found = by("container,process", "-i", "fault")
    assert sorted(found.values()) == [100, 200, 300, 400, 500]
    assert [found[name, "app"] for name in paths.values() if name] == [100, 200, 300, 400]
    assert counts(f"label:container={docker[:12]}")["fault"] == 100  # the id that docker ps shows
    assert counts("label:cgroup=*/cron.service")["fault"] == 500
    assert "cgroup" not in rows("-l")[0]  # labels make no columns unless asked for


def test_the_user_follows_a_server_that_drops_root():
    app = build("""#include <unistd.h>
        KEEP void as_root(void) { BURN(0.05); }
        KEEP void as_nobody(void) { BURN(0.3); }
        int main(void) { as_root(); sleep(1); if (setuid(65534)) return 1; sleep(1); as_nobody(); sleep(1); }""")
    profile(app)
    assert by("user", "-i", "as_root").keys() == {"root"}
    assert by("user", "-i", "as_nobody").keys() == {"nobody"}


def test_command_lines_are_recorded_only_on_request_and_then_kept_private():
    app = build("#include <unistd.h>\nint main(void) { BURN(0.1); sleep(1); }")
    profile(app, "--password=sesame")
    assert "--record-command" in run("opreport", "label:command=*sesame*", status=1).stderr
    profile("--record-command", app, "--password=sesame", "two words")
    assert by("command")["./app --password=sesame two words"] > most_of(0.1)
    assert "Permission denied; run as root" in run(*NOBODY, "opreport", status=1).stderr


def test_given_labels_tell_runs_apart():
    app = build(FAULTS + "int main(int count, char** words) { fault(atoi(words[1])); }")
    run("operf", *EVERY_FAULT, "--label=firmware=2.0", "--label= Site = Oslo, hall 2\r", app, 100)
    run("operf", *EVERY_FAULT, "--append", "--label=firmware=2.1", "--label=host=board-7", app, 300)
    assert by("firmware,host", "-i", "fault") == {("2.0", socket.gethostname()): 100, ("2.1", "board-7"): 300}
    assert counts("label:site=Oslo*")["fault"] == 100
    assert "no sample has the label firmwre" in run("opreport", "label:firmwre=").stderr
    assert "a term of its own" in run("opreport", "label:firmware=2.1,host=board-7", status=1).stderr
    assert "repeat --label" in run("operf", "--label=firmware=2.1,board=x", "true").stderr


@pytest.mark.parametrize("label, cause", [("firmware", "no value"), ("thread=main", "built-in"), ("a b=1", "not a valid key"),
                                          ("k=" + "v" * 257, "limit is 256"), ("k" * 65 + "=v", "limit is 64")])
def test_a_bad_label_is_refused_before_anything_runs(label, cause):
    refused("operf", f"--label={label}", "touch", "ran", status=2, saying=["--label", cause])
    refused("opcontrol", f"--label={label}", status=2, saying=["--label", cause])
    assert os.listdir() == []


def test_opcontrol_keeps_labels_until_they_are_changed(daemon):
    app = burner("work", seconds=0.1)
    run("opcontrol", "--label=firmware=2.0", "--label=note=it's \"a, b\" \\ #1")
    run("opcontrol", "--label=firmware=2.1", "--start")
    run(app)
    assert "Labels: firmware=2.1," in run("opcontrol", "--status").stdout
    run("opcontrol", "--shutdown")
    assert by("firmware,note").keys() == {("2.1", "it's \"a, b\" \\ #1")}
    run("opcontrol", "--label=none")
    assert "Labels" not in run("opcontrol", "--status").stdout


def test_a_hundred_thousand_thread_names_stay_within_bounds():
    app = build(FAULTS + """
        void* work(void* number) { char name[16]; snprintf(name, sizeof name, "job-%ld", (long)number); prctl(PR_SET_NAME, name); fault(1); return 0; }
        int main(int count, char** words) {
            for (long i = 0; i < atol(words[1]); ++i) { pthread_t thread; pthread_create(&thread, 0, work, (void*)i); pthread_join(thread, 0); }
        }""")

    def peak_kb_with(threads):
        # GNU time starts it, since a child of this interpreter would inherit its peak memory.
        run("/usr/bin/time", "-f", "%M", "-o", "peak", *command("operf"), "-e", "page-faults:1", "--flush-interval=3600", app, threads)
        return int(Path("peak").read_text())

    few = peak_kb_with(5_000)
    assert peak_kb_with(100_000) < few + 8_000  # a label set for each would take 40 MB
    assert sum(file.stat().st_size for file in Path("oprofile_data/samples/current/segments").rglob("*")) < 100_000
    names = by("thread", "-i", "fault")
    assert len(names) <= 1025 and names["[other]"] > 0.9 * names.total()
    assert "[other]" in run("opreport", "--by=thread").stderr


def test_sessions_with_different_periods_add_up_by_value():
    app = build(FAULTS + """KEEP void rare(void) { BURN(0.3); }
        KEEP void often(void) { BURN(0.3); }
        int main(int count, char** words) { if (count > 1) often(); else rare(); }""")
    profile(app)
    run("operf", "--append", "-e", "cpu-clock:500000", app, "often")
    found = {row["symbol"]: row for row in json.loads(run("opreport", "-l", "-i", "rare,often", "--format=json").stdout)["rows"]}
    assert [(row["value"] // row["samples"], row["unit"]) for row in (found["rare"], found["often"])] == [(CLOCK_PERIOD, "ns"), (500_000, "ns")]
    assert found["rare"]["samples"] == burned(0.3)
    assert found["rare"]["percent"] == pytest.approx(100 * found["rare"]["value"] / sum(row["value"] for row in found.values()))


def test_a_daemon_upgraded_in_place_keeps_its_history(daemon):
    shutil.copytree(TOP / "tests/fixtures/format-1/stacks", "oprofile_data")
    before = run("opreport", "--format=folded", "event:cpu-clock").stdout
    old_total = sum(int(row["samples"]) for row in rows())
    app = burner("newer", "upgraded", seconds=0.1)
    run("opcontrol", "--start", "--callgraph=64", ROOM_FOR_STACKS, f"--image={app}", "--label=release=2")
    run(app)
    run("opcontrol", "--shutdown")
    assert run("opreport", "--format=folded", "label:release=").stdout == before
    releases = by("release")
    assert releases["2"] > most_of(0.1) and releases.total() - releases["2"] == old_total
    assert "damage" not in run("opreport").stderr
