"""A fleet gives the reports that its sessions give as folders."""
import json
import re
import shutil
import time
from collections import Counter
from pathlib import Path

import pytest
from fleet_support import BINARIES, FIXTURES, START, archives, lay
from support import TOP, build, counts, parse_csv, profile, refused, rows, run

STORED = ["format-1/flat", "format-1/stacks", "format-1/jit", "format-1/threads", "format-1/events", "format-1/board",
          "format-2/labelled", "format-2/upgraded", "format-2/wall", "format-2/field"]


def assert_same(db, folders, *words, tool="opreport"):
    """Listings repeat their command line and their file. Stacks, and calls of equal cost, are in the order in which they were read."""
    outputs = [run(tool, BINARIES, *words, *source, status=None) for source in (archives(*folders), [db.term])]
    lines = [[line for line in done.stdout.splitlines() if not re.search("archive:|fleet:|file format", line)] for done in outputs]
    assert outputs[0].returncode == outputs[1].returncode, outputs[1].stderr
    in_order = sorted if {"-c", "--format=folded"} & set(words) else list
    assert in_order(lines[0]) == in_order(lines[1]), words
    return outputs[1]


@pytest.mark.parametrize("session", STORED)
def test_each_stored_session_reads_the_same(db, session):
    db.push(f"--session-dir={FIXTURES / session}")
    assert assert_same(db, [FIXTURES / session], "-l", "--format=csv").stdout
    for words in ([], ["-l", "-d", "-g"], ["-c"], ["--format=folded"], ["--by=thread,user", "-l"], ["-l", "--merge=all", "--include-idle"]):
        assert_same(db, [FIXTURES / session], *words)
    assert_same(db, [FIXTURES / session], "--assembly", tool="opannotate")


def three_devices(db):
    lay("a", "firmware=2.0", run=1, intervals=6)
    lay("b", "firmware=2.1", "site=north", run=2, intervals=4, start=START + 5)
    lay("c", "firmware=2.1", run=3, intervals=3, start=START + 100)
    folders = ["a", "b", "c", FIXTURES / "format-2/labelled"]
    for folder in folders:
        db.push(f"--session-dir={folder}")
    return folders


def test_terms_select_as_they_do_in_folders(any_db):
    folders = three_devices(any_db)
    for words in (["label:firmware=2.1"], ["label:firmware=2.*", "label:site="], ["label:host=device-[12]", "--by=firmware"], ["--by=host"],
                  ["label:thread=*a*"], ["label:user=root", "--by=thread"], [f"since:@{START + 25}", f"until:@{START + 111}"],
                  ["label:firmware=2.*", "--interval=30s"], ["label:firmware=2.1", "--inclusive", "libstripped.so"]):
        assert assert_same(any_db, folders, "-l", "--merge=all", "event:cpu-clock", *words).stdout
    assert assert_same(any_db, folders, "--format=folded", "event:cpu-clock", "label:firmware=2.1", "--by=host").stdout
    assert counts(any_db.term, "--by=host", "label:host=dev*", by="host") == {"device-1": 600, "device-2": 400, "device-3": 300}


def test_a_live_recording_is_annotated(db, live):
    profile("-g", "--label=firmware=1", build("split.c"), "0.3")
    db.push()
    Path("builds").mkdir()
    shutil.move("app", "builds/renamed")
    listings = [run("opannotate", "--source", "--inclusive", "--image-path=builds", "-x", *term).stdout for term in ([db.term], [])]
    assert re.findall(r"^ *\d.*", listings[0], re.M) == re.findall(r"^ *\d.*", listings[1], re.M) != []
    assert "--image-path" in run("opreport", "-l", db.term).stderr


def test_the_page_and_pprof_keep_only_labels_with_few_values(any_db):
    lay("few", "firmware=2.0", devices=2, run=100, intervals=3)
    lay("many", "firmware=2.1", devices=17, run=200, packed=1)
    any_db.push("archive:few", "archive:many", "session:*")

    def hosts(*words):
        run("opreport", "--format=pprof", "-o", "out.pb.gz", any_db.term, *words)
        return set(re.findall(r"device-\d{3}|\[all\]", run("zcat", "out.pb.gz").stdout))

    assert hosts("label:firmware=2.0") == {"device-100", "device-101"} and hosts() == {"[all]"} and len(hosts("--by=host")) == 19
    run("opreport", "--format=html", "-o", "fleet.html", BINARIES, any_db.term)
    assert "2.1" in Path("fleet.html").read_text()


def test_groups_of_different_size_compare_per_device_and_hour(any_db):
    lay("old", "firmware=2.0", devices=2, run=1, intervals=6, samples=100)
    lay("new", "firmware=2.1", devices=7, run=10, intervals=2, samples=150)
    any_db.push("archive:old", "archive:new", "session:*")
    sides = [any_db.term, "{", "label:firmware=2.0", "}", "{", "label:firmware=2.1", "}"]
    done = run("opreport", "--compare=cost", "--fail-with=3", BINARIES, *sides, status=3)
    assert "Costs are per device and hour" in done.stdout and "(0.03333 device-hours)" in done.stdout and "groups of devices" in done.stdout
    period = int(rows(any_db.term)[0]["count"])
    total = parse_csv(run("opreport", "--compare=cost", "--format=csv", *sides).stdout)[0]
    assert [float(total[side]) for side in ("before", "after")] == pytest.approx([360 * 100 * period, 360 * 150 * period])


def test_folders_of_other_devices_are_no_repeats():
    lay("old", "firmware=2.0", run=1, intervals=2)
    lay("new", "firmware=2.1", run=2, intervals=2, start=START + 1000)
    done = run("opreport", "--compare=cost", "archive:old", "archive:new", "{", "label:firmware=2.0", "}", "{", "label:firmware=2.1", "}")
    assert "2 sessions" not in done.stdout and "cost nothing" not in done.stderr
    assert "(20.0 s)" in run("opreport", "archive:old", "archive:new", "label:firmware=2.1").stdout


def test_labels_stay_data(any_db):
    awkward = "x'); DROP TABLE intervals; --\\ \"`\t\x1b[2J\udcff"
    any_db.push(lay("a", f"note={awkward}", host="it's"))
    any_db.push(lay("b", "note=plain", run=2))
    assert counts(any_db.term, "label:note=x'*", "label:host=it's").total() == 100
    assert "\x1b" not in assert_same(any_db, ["a", "b"], "--by=note,host").stdout
    assert any_db.sql("SELECT hex(labels.value[2]) FROM intervals WHERE labels.value[1] LIKE 'it%'").strip().lower() == \
        awkward.encode(errors="surrogateescape").hex()


def test_what_cannot_be_shown_says_why(db):
    refused("opreport", db.term, saying=["has no tables", "oppush"])
    run("opfleet", "create", db.url)
    refused("opreport", db.term, saying=["holds no samples"])
    three_devices(db)
    refused("opreport", db.term, "label:firmware=3", saying=["'2.0', '2.1'", "--by=firmware"])
    refused("opreport", db.term, "label:fimware=2.0", saying=["none has the label fimware"])
    refused("opreport", db.term, "label:thread=nope", saying=["the label thread has the values"])
    refused("opreport", db.term, "label:firmware=2.0", "label:site=north", saying=["at once"])
    refused("opreport", db.term, "firmware=2.0", saying=["label:firmware=2.0"])
    refused("opreport", db.term, "until:@5", saying=["no samples in that time"])
    refused("opreport", db.term, "no-such-image", saying=[f"no samples in {db.url} match 'no-such-image'"])
    refused("opreport", db.term, "archive:a", status=2, saying=["{ fleet:URL } { archive:DIR }"])
    refused("opreport", db.term, "--follow", status=2, saying=["since:10m"])
    refused("oparchive", db.term, "-o", "out", status=2, saying=["no sessions to pack"])
    refused("opreport", "-l", f"fleet:{db.url_for('limited')}", "label:host=device-1", saying=["of 600 samples", "limit"])
    assert counts(f"fleet:{db.url_for('reader')}") == counts(db.term)


def test_missing_descriptions_keep_the_total_or_are_told(db):
    db.push(lay("a", intervals=2))
    db.sql("TRUNCATE TABLE places")
    done = run("opreport", "--format=json", db.term)
    assert "(undescribed)" in done.stderr and sum(row["samples"] for row in json.loads(done.stdout)["rows"]) == 200
    db.push_again("--session-dir=a")
    db.assert_holds("a")
    db.sql("INSERT INTO contexts (id, record, seen) SELECT id, 'garbage', today() + 1 FROM contexts")
    db.sql("OPTIMIZE TABLE contexts FINAL")
    assert "200 samples are left out" in run("opreport", db.term, status=1).stderr


def test_the_manuals_queries_agree_with_opreport(any_db):
    now = int(time.time())
    lay("old", "firmware=2.0", run=1, intervals=2, start=now - 100)
    lay("new", "firmware=2.1", run=2, intervals=3, start=now - 100, samples=400)
    lay("past", "firmware=2.1", run=3, start=now - 3 * 86400)
    saved = FIXTURES / "format-1/stacks/samples/current/saved"
    run("opfleet", "create", any_db.url)
    assert "stored" in run("opfleet", "names", any_db.url, saved).stderr
    for _ in range(2):
        any_db.push_again("archive:old", "archive:new", "archive:past")
    top, by_firmware, over_time = re.findall(r"^```sql\n(SELECT.*?)^```", (TOP / "doc/fleet-schema.md").read_text(), re.M | re.S)

    def table(query):
        return [line.split("\t") for line in any_db.sql(query).splitlines()]

    expected = Counter()
    for row in rows("-l", f"--image-path={saved}", any_db.term, "label:firmware=2.1", "since:1h"):
        expected[row["symbol"]] += int(row["value"]) / 1e9
    named = {function: float(seconds) for function, _, seconds in table(top) if function}
    assert named == pytest.approx({name: expected[name] for name in named}) and expected.most_common(1)[0][0] in named
    period = int(rows(any_db.term)[0]["count"]) / 1e9
    assert {firmware: float(seconds) for firmware, _, seconds in table(by_firmware)} == pytest.approx({"2.0": 36000 * period, "2.1": 144000 * period})
    hottest = expected.most_common(1)[0][0]
    in_a_day = sum(int(row["value"]) for row in rows("-l", f"--image-path={saved}", any_db.term, "since:24h") if row["symbol"] == hottest)
    assert sum(float(seconds) for _, seconds in table(over_time.replace("parse_frame", hottest))) == pytest.approx(in_a_day / 1e9)
    refused("opfleet", "names", any_db.url, TOP / "README.md", saying=["no program or library"])


def test_the_readmes_command_shows_a_fleet(live, debian_server):
    done = run(TOP / "utils/fleet-demo", "--no-build")
    assert "Costs are per device and hour" in done.stdout and re.search(r"board-3\b", done.stdout)
