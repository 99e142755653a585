"""The reports on recordings with --wall. A busy machine lengthens waits, so times have a floor, and are otherwise compared with each other."""
import json
import re

import pytest
from support import build, burner, profile, refused, rows, run, stacks, values

pytestmark = pytest.mark.usefixtures("live")

MS = 1_000_000
NAPS = """
#include <stdlib.h>
#include <unistd.h>
volatile int naps;
KEEP void work(void) { BURN(0.1); }
KEEP void long_nap(int ms) {
    usleep(1000 * ms);
    ++naps;
}
KEEP void short_naps(void) {
    for (int i = 0; i < 20; ++i)
        usleep(10000);
    ++naps;
}
int main(int argc, char** argv) { work(); long_nap(atoi(argv[1])); short_naps(); return 0; }
"""


def record_naps(long_nap_ms=600):
    run("operf", "--wall", build(NAPS), long_nap_ms)


def test_tables_show_the_time_at_the_function_that_waits():
    record_naps()
    wall = values("event:wall")
    assert wall == values() == values("event:cpu-clock") + values("event:off-cpu")
    assert wall["long_nap"] > 590 * MS and wall["short_naps"] > 190 * MS and wall["work"] > 70 * MS
    assert {(row["event"], row["unit"]) for row in rows("event:wall")} == {("wall", "ns")}
    assert {row["event"] for row in rows()} == {"cpu-clock", "off-cpu"}
    assert list(values())[:3] == [name for name, _ in wall.most_common(3)]
    assert re.search(rf"^ *{wall['long_nap'] / MS:.3f} .* long_nap$", run("opreport", "-l", "event:wall").stdout, re.M)

    states = values(by="state")
    assert states.total() == wall.total() and states["sleeping"] == values("label:state=sleeping").total() > 780 * MS
    assert values(by="waker").total() == wall.total()
    assert json.loads(run("opreport", "--format=json").stdout)["waiting_ns"] == values("event:off-cpu").total()


def test_stacks_hold_the_same_time_as_rows():
    record_naps()
    for selection in ([], ["-x"], ["-e", "long_nap"], ["image-exclude:kernel"]):
        assert stacks(*selection).total() == values(*selection).total(), selection
    napping = stacks("-i", "long_nap")
    assert napping.total() == values()["long_nap"] and all(";main;long_nap" in stack for stack in napping)
    assert "schedule" in napping.most_common(1)[0][0].split(";")[-1]
    through_libc = stacks("libc.so.6")
    assert through_libc.total() == values("--inclusive", "libc.so.6").total() <= values().total()

    blocks = run("opreport", "-c", "-n", "event:wall", "-i", "long_nap").stdout.splitlines()[1:-1]
    caller, own, callee = (line.split() for line in blocks[:3])
    assert (caller[-1], own[-1]) == ("main", "long_nap") and "sleep" in callee[-1] and float(callee[0]) > 590


def test_listings_mark_the_call_that_waits():
    record_naps()
    source = run("opannotate", "--source", "event:wall", "--include-file=app.c").stdout
    assert "The margin shows wall in ms and %" in source
    assert float(re.search(r"^ *([\d.]+) +[\d.]+ +: +usleep\(1000 \* ms\)", source, re.M)[1]) > 590
    assembly = run("opannotate", "--assembly", "event:off-cpu", "-i", "long_nap").stdout
    assert float(re.search(r"^ *([\d.]+) +[\d.]+ +:.*\tcall.*usleep", assembly, re.M)[1]) > 590
    assert "Samples with state=sleeping" in run("opannotate", "--source", "--by=state", "app").stdout


def test_a_longer_wait_is_a_regression():
    record_naps(100)
    record_naps(2000)
    compared = ["-l", "--fail-above=5", "{", "session:previous", "}", "{", "}"]
    assert "long_nap rose" in run("opreport", *compared, status=1).stderr
    assert {row["event"] for row in rows("-l", *compared[2:])} == {"wall"}
    run("opreport", "-l", "--fail-above=0", "{", "session:current", "}", "{", "}")


def test_pprof_opens_on_wall_and_has_its_parts():
    record_naps()
    run("opreport", "--format=pprof", "-o", "out.pb.gz")
    for flags, name, event in (([], "wall", "wall"), (["-sample_index=cpu"], "cpu", "cpu-clock"), (["-sample_index=off-cpu"], "off-cpu", "off-cpu")):
        top = run("go", "tool", "pprof", "-symbolize=none", "-top", "-unit=ns", *flags, "out.pb.gz").stdout
        assert f"Type: {name}\n" in top and f"of {values(f'event:{event}').total()}ns total" in top


def test_a_recording_without_waits_says_how_to_get_them():
    profile(burner("work", seconds=0.1))
    refused("opreport", "event:wall", saying=["no waiting time", "operf --wall"])
    assert "operf --wall" in run("opreport", "--by=state").stderr
    record_naps(1)
    refused("opreport", "-l", "{", "session:previous", "}", "{", "}", saying=["only one", "event:cpu-clock"])
