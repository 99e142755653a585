"""Where the time goes, who calls it, and which line it is. Figures are checked against the other reports."""
import re
import shutil
from pathlib import Path

import pytest
from browser.tab import number
from support import CLOCK, WORKLOADS, build, counts, rows, run, stacks

IN_SAMPLES = "#unit=samples"


def line_of(text, path=WORKLOADS / "shop.cpp"):
    return next(place for place, line in enumerate(Path(path).read_text().splitlines(), 1) if text in line)


def samples_through(pattern, *terms):
    """Those whose stack has a frame that matches."""
    found = stacks("--inline", "-D", "short", *terms)
    return sum(count for stack, count in found.items() if any(re.search(pattern, frame) for frame in stack.split(";")[1:]))


def annotated(*words):
    """opannotate's counts by line."""
    listing = run("opannotate", "--source", *words).stdout
    code = [line for line in listing.splitlines() if re.match(r"[ \d.]+:", line)]
    return {place: int(line.split()[0]) for place, line in enumerate(code, 1) if re.match(r" *\d", line)}


def test_my_inlined_function_is_there_with_its_share(tab, show):
    show("archive:shop", fragment=IN_SAMPLES)
    table = tab.rows()
    expected = samples_through("^count_customers", "archive:shop")
    assert "count_customers" in list(table)[:3] and table["count_customers"]["tag"] == "inlined"
    assert number(table["count_customers"]["total"]) == expected
    assert float(table["count_customers"]["share"][:-1]) == pytest.approx(100 * expected / counts("archive:shop").total(), abs=0.051)
    assert number(table["checksum"]["self"]) == counts("--inline", "archive:shop")["checksum"]
    assert "own code, inlined" in tab.box("count_customers").note and "library, inlined" in tab.box("std::map::operator[]").note
    assert tab.box("main").colour == tab.theme_colour("own")


def test_a_function_that_is_inlined_twice_is_one_row(tab, show):
    show("archive:before")
    assert tab.search("shared") and tab.text("#table-controls .end") == "1 row"
    assert tab.rows()["shared"]["self"] == "100"
    assert {name: row["total"] for name, row in tab.rows("#callers").items()} == {"doubled": "50", "steady": "50"}


def test_recursion_counts_a_stack_once(tab, show):
    show("archive:before")
    tab.click_row("recursive")
    assert tab.rows()["recursive"]["total"] == "50" and sum(tab.lines("self").values()) == 50
    assert {name: row["total"] for name, row in tab.rows("#callers").items()} == {"main": "50", "recursive": "40"}


def test_folding_gives_the_cost_to_the_caller(tab, show):
    show("archive:shop", fragment=IN_SAMPLES)
    tab.choose("Frames", "compiled")
    assert "count_customers" not in tab.rows() and number(tab.rows()["main"]["self"]) == counts("archive:shop")["main"]
    tab.choose("Frames", "own")
    entry = tab.rows()["std::map::operator[]"]
    assert number(entry["self"]) == number(entry["total"]) == samples_through(r"^std::map::operator\[\]", "archive:shop")


def test_the_hottest_line_is_in_view_and_a_caller_shows_its_calling_line(tab, show):
    show("archive:shop", fragment=IN_SAMPLES)
    tab.click_row("count_customers")
    pane, hottest = tab.rectangle("#source"), tab.rectangle("#source [aria-current]")
    assert "the costly line" in tab.text("#source [aria-current]") and pane["top"] + 36 < hottest["top"] < pane["bottom"] - 18
    shades = tab.call("() => [...document.querySelectorAll('#source .hot')].map((row) => getComputedStyle(row).backgroundColor)")
    assert len(set(shades)) > 1

    call = line_of("result += count_customers")
    assert tab.rows("#callers")["main"]["remark"] == f"shop.cpp:{call}"
    tab.click_row("main", "#callers")
    assert "result += count_customers" in tab.text("#source [aria-current]")
    assert tab.lines()[call] >= samples_through("^count_customers", "archive:shop") == number(tab.rows("#callees")["count_customers"]["total"])


def test_library_code_leads_to_my_line_and_has_its_whole_name(tab, show):
    show("archive:shop")
    tab.search("_M_lower_bound")
    assert f"count_customers shop.cpp:{line_of('the costly line')}" in tab.text("#origins")
    tab.do("click", "#whole summary")
    assert tab.text("#whole-name") in counts("--inline", "archive:shop") and "<" in tab.text("#whole-name")


def test_lines_follow_the_event_and_the_labels(tab, show):
    show("archive:two")
    assert tab.text("#total").endswith("of cpu-clock")
    tab.choose("Event", "page-faults")
    tab.click_row("both")
    expected = annotated("-i", "both", "archive:two", "event:page-faults")
    assert tab.lines("self") == expected and sum(expected.values()) == number(tab.rows()["both"]["self"]) >= 28

    tab.choose("Label thread", "<b>helper")
    of_thread = ["archive:two", "event:page-faults", "label:thread=<b>helper"]
    assert tab.lines("self") == annotated("-i", "both", *of_thread) != expected
    assert number(tab.text("#total")) == counts(*of_thread).total() and "doubled" not in tab.rows() and not tab.box("doubled")


def test_the_page_opens_on_the_first_event(tab, show, recordings):
    run("operf", "-e", "page-faults:1", "-e", CLOCK, recordings / "old/app")
    show()
    assert tab.text("#total").endswith("of page-faults")


@pytest.mark.parametrize("typed, pattern", [("malloc|free", "malloc|free"), ("median_price ", "median_price"), ("^COUNT_.*s$", "^count_customers$"),
                                            ("map::operator[]", r"map::operator\[\]")])
def test_a_search_gives_the_total_of_its_matches(tab, show, typed, pattern):
    show("archive:shop", fragment=IN_SAMPLES)
    expected = samples_through(pattern, "archive:shop")
    assert tab.search(typed).endswith(f"%, {expected:,} samples" if expected else "No match")
    assert all(re.search(pattern, name, re.I) for name in tab.rows())


def test_a_search_finds_an_image(tab, show):
    show("archive:shop", fragment=IN_SAMPLES)
    assert tab.search("libstdc++").endswith(f"%, {counts('--inclusive', 'archive:shop', 'libstdc++*').total():,} samples")
    assert tab.search("(no such") == "No match"


def test_warnings_reach_the_page_and_a_changed_source_is_flagged(tab, show):
    app = build("KEEP void hot(void) { BURN(0.05); }\nKEEP void unnamed(void) { BURN(0.06); }\nint main(void) { hot(); unnamed(); return 0; }\n")
    run("objcopy", "--strip-symbol=unnamed", app)
    run("operf", app)
    Path("app.c").write_text("// edited\n" * 9)
    run("touch", "-d", "tomorrow", "app.c")
    on_stderr = show("--image-path=nowhere")
    tab.do("click", "#warnings summary")
    in_page = tab.text("#warning-list").splitlines()
    expected = run("opreport", "-l", "--inclusive", "--image-path=nowhere").stderr + run("opannotate", "--source", "-i", "hot").stderr
    of_text = {line.partition(": ")[2] for line in expected.splitlines() if line.startswith("opreport: ") or "has changed" in line}
    assert len(of_text) >= 3 and of_text <= set(in_page)
    assert sorted(in_page) == sorted(line.partition(": ")[2] for line in on_stderr.splitlines() if line.startswith("opreport: "))
    tab.click_row("hot")
    assert "app.c has changed since the build" in tab.text("#source .warning")


def test_a_profile_without_stacks_names_its_program_and_hints_at_g(tab, show):
    show("archive:flat")
    assert tab.do("evaluate", "document.title") == "app: profile" and tab.text("h1") == "app"
    assert "operf -g" in tab.text("#warnings") and "operf -g" in tab.text("#callers")
    assert {name: number(row["self"]) for name, row in tab.rows().items() if name in ("doubled", "removed")} == {"doubled": 1000, "removed": 200}


def test_hostile_names_stay_text(tab, show, recordings):
    evil = "</script><img/src/onerror=document.title++><!--"
    shutil.copy(recordings / "old/app", "<i>app")
    run("objcopy", f"--redefine-sym=doubled={evil.replace('=', '')}", "<i>app")
    run("operf", "-e", "page-faults:1", f"--label=note={evil}", "./<i>app")
    Path("src").mkdir()
    Path("src/app.c").write_text(f"{evil}\n" * 40)
    show("--by=note", "--search-dirs=src", f"--base-dirs={recordings}/old", fragment="#search=%3Cimg&frames=constructor&time=9-1&zoom=.&function=%22]")
    assert list(tab.rows()) == [evil.replace("=", "")] and evil in tab.text("#source") and tab.text("h1") == "<i>app"
    tab.call("() => { document.getElementById('flame-scroller').scrollTop = 0; }")
    assert tab.box(evil) and tab.do("evaluate", "[document.scripts.length, document.images.length, document.title]") == [2, 0, "<i>app: profile"]


def test_the_graph_has_a_root_for_each_value_of_by(tab, show):
    show("--by=thread", "archive:before", fragment="#zoom=")
    tab.do("click", "#flame")
    tab.press("Escape", *["ArrowUp"] * 9, "ArrowDown")
    for row in rows("--by=thread", "archive:before")[:2]:
        assert re.fullmatch(rf"{row['thread']} · [\d.]+%, {int(row['samples']):,} events", tab.text("#flame-status"))
        tab.press("ArrowRight")


def test_waiting_has_its_own_colour_and_lines(tab, show):
    source = "#include <unistd.h>\nvolatile int naps;\nKEEP void work(void) { BURN(0.1); }\nKEEP void nap(void) { usleep(300000); ++naps; }\n"
    run("operf", "--wall", build(source + "int main(void) { work(); nap(); return 0; }\n"))
    show()
    assert tab.text("#total").endswith("of wall") and "waiting" in tab.text("#legend")
    tab.choose("Event", "running")
    assert tab.box("work").colour == tab.theme_colour("own")
    tab.choose("Event", "waiting")
    assert tab.box("nap").colour == tab.theme_colour("waiting")
    tab.click_row("nap")
    waited = sum(int(row["value"]) for row in rows("-l", "event:off-cpu") if row["symbol"] == "nap")
    figure, unit = tab.rows()["nap"]["self"].split()
    assert float(figure) * {"ms": 1e6, "s": 1e9}[unit] == pytest.approx(waited, rel=0.006) and "usleep" in tab.text("#source [aria-current]")
