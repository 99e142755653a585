"""{ BEFORE } { AFTER } as a page. The workload takes a known number of page faults in each function."""
import re

import pytest
from browser.tab import number
from support import counts, refused, run, shares


def braces(before, after):
    return ["{", f"archive:{before}", "}", "{", f"archive:{after}", "}"]


def hue(box):
    red, _, blue = box.colour
    return "red" if red > blue + 40 else "blue" if blue > red + 40 else "grey"


def test_costs_are_compared(tab, show):
    show(*braces("before", "after"))
    before, after = counts("archive:before").total(), counts("archive:after").total()
    assert tab.text("#total") == (f"archive:before {before:,} events → archive:after {after:,} events "
                                  f"+{100 * (after - before) / before:.0f}% (+{after - before:,} events) of page-faults")
    table = tab.rows()
    figures = {name: [table[name][column] for column in ("before", "after", "difference", "relative", "verdict")] for name in ("doubled", "removed", "steady")}
    assert figures == {"doubled": ["1,000 events", "2,000 events", "+1,000 events", "+100%", "more"],
                       "removed": ["200 events", "0 events", "−200 events", "gone", "less"],
                       "steady": ["800 events", "810 events", "+10 events", "+1.3%", "noise"]}
    assert list(table)[:2] == ["doubled", "removed"]
    assert [hue(tab.box(name)) for name in figures] == ["red", "blue", "grey"]
    tab.click_row("removed")
    assert list(tab.lines().values()) == [200] and "old/app.c" in tab.text("#source")


def test_shares_are_a_click_away(tab, show):
    show(*braces("before", "after"))
    tab.do("click", "[data-key='Compare:shares']")
    points = shares("--inline", "archive:after")["steady"] - shares("--inline", "archive:before")["steady"]
    steady = tab.rows()["steady"]
    assert (steady["difference"], steady["verdict"]) == (f"−{-points:.1f} points", "less")
    show("--compare=share", *braces("before", "after"))
    assert tab.rows()["steady"] == steady


@pytest.mark.parametrize("sides", [("flat", "before"), ("before", "flat")])
def test_a_side_without_stacks_gives_a_flat_comparison(tab, show, sides):
    show(*braces(*sides))
    assert "archive:flat has no call stacks, so this comparison is flat" in tab.text("#warnings")
    table = tab.rows()
    assert {table[name]["difference"] for name in ("doubled", "steady", "shared", "removed", "recursive")} == {"0 events"}
    assert [hue(tab.box(name)) for name in ("doubled", "steady")] == ["grey", "grey"]


def test_significant_and_threshold_filter_the_page(tab, show):
    show("--significant", *braces("before", "after"))
    assert list(tab.rows())[:2] == ["doubled", "removed"] and "noise" not in {row["verdict"] for row in tab.rows().values()}
    tab.do("click", "[data-key=significant]")
    assert "steady" in tab.rows()

    show("-t", "15", "archive:before")
    assert {name for name, row in tab.rows().items() if number(row["self"]) > 20} == {"doubled", "steady"}
    assert tab.box("steady") and not tab.box("removed")
    tab.do("click", "[data-key=threshold]")
    assert "removed" in tab.rows() and tab.box("removed")


def test_a_symbol_is_included_or_excluded_with_what_is_inlined_into_it(tab, show):
    for flag in ("-i", "-e"):
        show(flag, "steady", "archive:before")
        assert number(tab.text("#total")) == counts(flag, "steady", "archive:before").total() and tab.rows()["shared"]["self"] == "50"


@pytest.mark.parametrize("flag", ["--details", "--show-address", "--sort=symbol", "--reverse-sort", "--accumulated", "--global-percent"])
def test_flags_that_the_page_has_no_use_for_are_refused(flag):
    refused("opreport", "--format=html", flag, status=2, saying=["--format=html", flag.partition("=")[0]])


def test_a_gate_on_shares_says_that_the_page_shows_costs(show):
    assert "add --compare=cost" in run("opreport", "--format=html", "-o", "gate.html", "--fail-above=100", *braces("before", "after")).stderr


def test_the_gates_objections_reach_the_page(tab, show):
    done = run("opreport", "--format=html", "-o", "gate.html", "--compare=cost", "--fail-with=3", *braces("before", "after"), status=3)
    tab.open("gate.html")
    tab.do("click", "#warnings summary")
    assert "doubled" in done.stderr and tab.text("#warning-list").splitlines() == list(dict.fromkeys(re.findall("opreport: (.*)", done.stderr)))
