"""Values, units, --by and label: in the report tools."""
import json
import os
import re
import shutil
import xml.etree.ElementTree as xml
from collections import Counter
from pathlib import Path

import pytest
from golden.decode import gmon_lines
from support import TOP, build, counts, parse_csv, refused, rows, run, stacks

FIXTURES = TOP / "tests/fixtures/format-1"
# In the stored session "threads", as its columns give them.
SAMPLES_BY_TID = {"471": 56, "473": 86}
SAMPLES_BY_CPU = {"0": 58, "1": 84}

# Each argument names a thread. The Nth thread causes N * 100 page faults in touch().
NAMED_THREADS = """
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
static int pages;
KEEP void touch(volatile char* memory) { for (int i = 0; i < pages; ++i) memory[i * 65536] = 1; }
static void* work(void* name) {
    char* memory = mmap(0, pages * 65536L, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, pages * 65536L, MADV_NOHUGEPAGE);
    prctl(PR_SET_NAME, name);
    touch(memory);
    return 0;
}
int main(int count, char** names) {
    for (int i = 1; i < count; ++i) {
        pthread_t thread;
        pages = 100 * i;
        pthread_create(&thread, 0, work, names[i]);
        pthread_join(thread, 0);
    }
    return 0;
}
"""


def use_stored(name):
    shutil.copytree(FIXTURES, ".", dirs_exist_ok=True)
    shutil.copytree(name, "oprofile_data")


def json_rows(*words):
    text = run("opreport", "--format=json", *words).stdout
    reports = text.splitlines() if "--interval=1s" in words else [text]
    return [row for report in reports for row in json.loads(report)["rows"]]


def by_label(key, *words):
    return counts(f"--by={key}", *words, by=key)


def pprof_tags(*words):
    """Sample counts by key and value, as go tool pprof reads them."""
    run("opreport", "--format=pprof", "-o", "out.pb.gz", *words)
    tags = {}
    for line in run("go", "tool", "pprof", "-symbolize=none", "-sample_index=samples", "-tags", "out.pb.gz").stdout.splitlines():
        if heading := re.match(r" *(\S+): Total", line):
            values = tags[heading[1]] = {}
        elif value := re.match(r" *([\d.]+) \( *[\d.]+%\): (.*)", line):
            values[value[2]] = float(value[1])
    return tags


@pytest.mark.parametrize("words", ["", "-l", "-d", "--inclusive", "-l -a", "--interval=1s", "--by=process", "-l { session:previous } { }"])
def test_every_row_has_a_value_and_a_unit(words):
    use_stored("stacks")
    from_csv = rows(*words.split())
    from_json = json_rows(*words.split())
    assert len(from_csv) == len(from_json) > 0
    for row in from_csv + from_json:
        assert row["unit"] == "ns"
        for prefix in ("", "inclusive_", "cumulative_", "baseline_"):
            assert int(row.get(f"{prefix}value", 0)) == int(row.get(f"{prefix}samples", 0)) * int(row["count"])


def test_each_event_has_its_own_unit():
    use_stored("events")
    assert {(row["event"], row["unit"]) for row in rows()} == {("cpu-clock", "ns"), ("page-faults", "events")}


def test_by_gives_the_same_split_in_every_format():
    use_stored("threads")
    words = ["--by=tid", "--merge=cpu"]
    assert by_label("tid") == by_label("tid", "-l") == by_label("tid", "-d") == SAMPLES_BY_TID
    assert [(row["tid"], row["samples"]) for row in json_rows(*words)] == [("473", 86), ("471", 56)]
    assert [line.split()[::2] for line in run("opreport", "-n", *words).stdout.splitlines()] == [["86", "473"], ["56", "471"]]
    groups = xml.fromstring(run("opreport", "-X", *words).stdout).findall("group")
    assert {group.find("label").get("value"): int(group.find("count").text) for group in groups} == SAMPLES_BY_TID
    roots = Counter()
    for stack, count in stacks(*words).items():
        roots[stack.split(";")[0]] += count
    assert roots == SAMPLES_BY_TID
    assert pprof_tags(*words)["tid"] == SAMPLES_BY_TID
    cumulative = run("go", "tool", "pprof", "-symbolize=none", "-sample_index=samples", "-top", "-cum", "out.pb.gz").stdout
    assert re.search(r" 86 +[\d.]+% +473$", cumulative, re.M)
    assert by_label("cpu") == SAMPLES_BY_CPU


@pytest.mark.parametrize("words", ["-i leaf", "-e leaf", "-e leaf --inline", "-i spin --inline"])
def test_pprof_keeps_the_same_samples_as_the_list_of_symbols(words):
    """spin() is inlined into leaf(), among others."""
    use_stored("stacks")
    assert sum(pprof_tags(*words.split())["event"].values()) == counts(*words.split()).total()


def test_a_label_term_selects_what_its_tag_does():
    use_stored("threads")
    assert counts("label:tid=473") == counts("tid:473")
    assert counts("label:TID=47?", "label:cpu=1") == counts("cpu:1")
    assert counts("label:tid=471,473") == counts("label:container=") == counts()
    compared = rows("-l", "--merge=all", "{", "label:tid=471", "}", "{", "label:tid=473", "}")
    assert [sum(int(row[column]) for row in compared) for column in ("baseline_samples", "samples")] == [56, 86]


def test_opannotate_gives_each_value_a_column():
    use_stored("threads")
    words = ["opannotate", "--source", "--search-dirs=src", "--merge=cpu"]
    _, _, by_column = run(*words).stdout.partition(" */\n")
    header, _, by_label_column = run(*words, "--by=tid").stdout.partition(" */\n")
    assert by_label_column == by_column and "Samples with tid=471\n * Samples with tid=473\n" in header


def test_opgprof_writes_a_file_for_each_value():
    use_stored("threads")
    assert run("opgprof", "--by=tid", "app").stdout == "gmon.out.1-473: tid=473\ngmon.out.2-471: tid=471\n"
    for name, tid in (("gmon.out.1-473", 473), ("gmon.out.2-471", 471)):
        run("opgprof", "-o", "one", "app", f"label:tid={tid}")
        assert Path(name).read_bytes() == Path("one").read_bytes()


def test_a_file_named_like_a_label_term_is_still_an_image(live):
    run("operf", "-e", "page-faults:1", build(NAMED_THREADS, "label:thread=x"), "worker")
    assert counts("label:thread=x")["touch"] == 100


@pytest.mark.parametrize("term, cure", [("label:cpu=0", "--separate"), ("label:tid=1", "thread"), ("label:command=*", "--record-command"),
                                        ("label:user=root", "format 1"), ("label:firmware=2", "--label=KEY=VALUE"),
                                        ("label:process=ap", "the values 'app'")])
def test_a_term_that_matches_nothing_says_why(term, cure):
    use_stored("flat")
    for tool in (["opreport"], ["opannotate", "--source"], ["opgprof"], ["oparchive", "-l"]):
        refused(*tool, term, saying=[term, cure])


def test_sessions_of_two_periods_add_up_by_value(live):
    app = build(NAMED_THREADS)
    run("operf", "-e", "page-faults:1", app, "a")
    run("operf", "--append", "-e", "page-faults:5", app, "a", "b", "c", "d")
    fine, coarse = (rows("-l", "-i", "touch", f"count:{period}")[0] for period in (1, 5))
    (both,) = rows("-l", "-i", "touch")
    assert int(fine["value"]) == 100 and int(coarse["value"]) == pytest.approx(1000, abs=50)
    assert (int(both["samples"]), int(both["value"])) == (100 + int(coarse["samples"]), 100 + int(coarse["value"]))
    assert stacks("-i", "touch") == {"app;touch": int(both["value"])}
    assert re.findall(r"count (\d+)$", run("opreport").stdout, re.M) == ["1", "5"]

    run("opgprof", app)
    histogram = [int(line.split()[1]) for line in gmon_lines(Path("gmon.out").read_bytes()) if line.startswith("  0x")]
    assert 100 * max(histogram) / sum(histogram) == pytest.approx(float(rows("-l", "-x")[0]["percent"]), abs=1)


def test_thread_names_stay_text_in_every_output(live):
    names = ["=1+\"2\",3", "a;b\n\x1b[2J", "</script>&", os.fsdecode(b"bad\xff 7")]
    printed = ["=1+\"2\",3", "a;b\\x0a\\x1b[2J", "</script>&", "bad\\xff 7"]
    faults = dict(zip(printed, (100, 200, 300, 400)))
    run("operf", "-e", "page-faults:1", build(NAMED_THREADS), *names)
    words = ["--by=thread", "-i", "touch"]

    assert {row["thread"]: row["value"] for row in json_rows(*words)} == faults
    assert [row["thread"] for row in rows(*words)] == [*printed[:0:-1], "'" + printed[0]]
    labels = xml.fromstring(run("opreport", "-X", *words).stdout).iter("label")
    assert [label.get("value") for label in labels] == printed[::-1]
    assert [stack.count(";") for stack in stacks(*words)] == [2] * 4
    assert pprof_tags("-i", "touch")["thread"] == faults
    page = run("opreport", "--format=html", *words).stdout
    assert page.count("</script>") == run("opreport", "--format=html").stdout.count("</script>")
    for tool in (["opreport"], ["opreport", "-l"], ["opreport", "-c"], ["opannotate", "--source"]):
        done = run(*tool, *words)
        assert all(name in done.stdout for name in printed) and "\x1b" not in done.stdout + done.stderr
    assert "\x1b" not in run("opreport", "label:thread=none", status=1).stderr
    run("opgprof", "--by=thread", "./app")
    assert all(re.fullmatch(r"gmon\.out\.\d+-[\w-]+", path.name, re.ASCII) for path in Path().glob("gmon*"))
    for name, shown in zip(names, printed):
        assert counts(f"label:thread={name}")["touch"] == counts(f"label:thread={shown}")["touch"] == faults[shown]


def test_columns_line_up_after_names_outside_ascii(live):
    run("operf", "-e", "page-faults:1", build(NAMED_THREADS), "größe", "plain")
    lines = run("opreport", "--by=thread,process", "-i", "touch").stdout.splitlines()
    title, *table = lines[-3:]
    assert [line.split()[-2:] for line in table] == [["plain", "app"], ["größe", "app"]]
    assert {line.rindex("app") for line in table} == {title.index("process")}


def test_a_series_has_the_same_columns_when_its_first_period_shows_no_row():
    use_stored("flat")
    table = parse_csv(run("opreport", "--interval=1s", "-l", "-w", "--by=process", "--format=csv").stdout)
    assert sum(int(row["samples"]) for row in table) == counts().total()
    heading = run("opreport", "--interval=1s", "-l", "-w", "--by=process", "--format=csv", "-t", "100").stdout
    assert heading == ",".join(table[0]) + "\n"
