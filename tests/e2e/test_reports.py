"""What reports select, and what they advise."""
import re
from pathlib import Path

import pytest
from support import BIN, build, burner, counts, profile, refused, rows, run, sh, stacks

pytestmark = pytest.mark.usefixtures("live")


def test_an_image_keeps_the_stacks_that_pass_through_it():
    build("KEEP void far(void) { BURN(0.2); }\n", "libfar.so", "-shared", "-fPIC")
    # Without start files, all that runs in this library runs below near().
    build("void far(void);\nKEEP int near(void) { far(); return 1; }\n", "libnear.so", "-shared", "-fPIC", "-nostartfiles", "-L.", "-lfar", "-Wl,-rpath,$ORIGIN")
    profile("-g", build("int near(void);\nint main(void) { near(); BURN(0.1); return 0; }\n", "app", "-L.", "-lnear", "-Wl,-rpath,$ORIGIN"))

    def near(*terms):
        return next(row for row in rows("-l", "--inclusive", *terms) if row["symbol"] == "near")

    total = int(near()["inclusive_samples"])
    for term in ("libnear.so", "lib-image:libnear.so"):
        assert int(near(term)["inclusive_samples"]) == total == stacks(term).total() > 100
        assert float(near(term)["inclusive_percent"]) == 100
    assert re.search(r"^  \d+ .* far$", run("opreport", "-c", "libnear.so").stdout, re.M)
    without = run("opreport", "--format=folded", "libnear.so", "image-exclude:libfar.so", status=None).stdout
    assert not re.search(r";far \d+$", without, re.M)


def test_a_folded_line_never_ends_in_two_numbers():
    burner("rule", seconds=0.1)
    run("objcopy", "--strip-debug", "--redefine-sym", "rule=rule 7", "app")
    profile("./app")
    assert stacks()["app;rule_7"] == counts()["rule 7"] > 50


def test_sessions_are_found_as_people_name_them():
    profile(burner("hot", seconds=0.05))
    expected = counts()
    sh(f"touch oprofile_data/samples/operf.log; cp -r oprofile_data/samples/current run1; {BIN}/oparchive session:$PWD/run1/ -o packed")
    assert counts("archive:packed") == counts("session:current/") == expected
    assert run("opreport", "session:nosuch", status=1).stderr.endswith("it has: current\n")
    sh("cp -r run1 packed/var/lib/oprofile/samples/run2")
    refused("opreport", "archive:packed", saying=["session:run1 or session:run2"])


def test_the_advice_for_several_events_selects_one():
    app = burner("hot", seconds=0.05)
    run("operf", "-d", "one", "-e", "cpu-clock:1000000", app)
    for events, advice in (("cpu-clock:1000000,cpu-clock:500000", "count:1000000"), ("cpu-clock:1000000,task-clock:1000000", "event:cpu-clock"),
                           ("cpu-clock:1000000,cpu-clock:1000000:0:0:1", "event:cpu-clock:u")):
        run("operf", "-e", events, app)
        for words in (["opreport", "--format=folded"], ["opgprof", app]):
            refused(*words, saying=[advice])
            run(*words, advice)
        refused("opreport", "-l", "{", "archive:one", "}", "{", "archive:oprofile_data", "}", saying=[advice, "second braces"])
        run("opreport", "-l", "{", "archive:one", "}", "{", "archive:oprofile_data", advice, "}")


def test_advice_names_the_tool_that_recorded():
    run("operf", "-e", "cpu-clock:1000000000", "true")
    for flags in ([], ["--since=1h"]):
        said = run("opreport", *flags, status=1).stderr
        assert "lower the count" in said and "opcontrol" not in said
    profile(burner("hot", seconds=0.05))
    assert "record with operf -g\n" in run("opreport", "-c").stderr
    refused("opreport", "cpu:0", saying=["operf --separate-cpu"])
    assert "separate" not in run("opreport", "nothing-like-it", status=1).stderr
    sh(f"perf record -q -B -o perf.data -e cpu-clock ./app; {BIN}/opimport perf.data")
    assert "perf record -g" in run("opreport", "-c").stderr
    refused("opreport", "tid:1", saying=["import again with --separate-thread"])


def test_dump_is_advised_only_while_the_daemon_runs(daemon):
    run("opcontrol", "--start", "--flush-interval=600", "--image=/nothing")
    refused("opreport", saying=["opcontrol --dump"])
    run("opcontrol", "--shutdown")
    assert "--dump" not in run("opreport", status=1).stderr


def test_a_files_extension_without_its_format_is_pointed_out():
    profile(burner("hot", seconds=0.05))
    assert "--format=html" in run("opreport", "-o", "x.HTML").stderr and Path("x.HTML").read_text().startswith("CPU: ")
    for flags in (["-o", "x.txt"], ["-o", "x.json", "--format=json"], ["-o", "x.json", "--format=text"]):
        assert "--format" not in run("opreport", *flags).stderr


def test_opannotates_warnings_outlive_a_closed_pipe(live):
    padding = "/* a line of a long file, so that the listing is larger than a pipe */\n" * 8000
    build("KEEP void bare(void) { BURN(0.1); }", "bare.o", "-c", "-g0")
    profile(build(padding + "void bare(void);\nint main(void) { BURN(0.1); bare(); }", "app", "bare.o"))
    assert "have no source lines" in run("sh", "-c", f"{BIN}/opannotate --source ./app | head -1").stderr
