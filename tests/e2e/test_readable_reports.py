"""Short names, inclusive lines and tables on a terminal, on a C++ program whose work is in the standard library."""
import fcntl
import os
import pty
import re
import struct
import termios
import unicodedata

import pytest
from support import TOP, build, counts, refused, rows, run, start

pytestmark = pytest.mark.usefixtures("live")
PAGES = {"the list's": 3000, "the map's": 1000, "the string's": 2000, "the recursion's": 2000,
         "main's first": 3000, "main's second": 1000, "main's third": 2000}


def record(*flags, output="app"):
    # Each fault's stack must fit the ring, even if the collector gets no CPU meanwhile.
    run("operf", *flags, "-e", "page-faults:10", "--buffer-size=2000", build("containers.cpp", output, compiler="g++"))


def inclusive_pages(*words):
    listing = run("opannotate", "--source", "--inclusive", *words).stdout
    return {name: 10 * int(count) for count, name in re.findall(r"^[\d. ]*?(\d+) +[\d.]+ :.*// (.*) line", listing, re.M)}


def on_terminal(columns, *words):
    reader, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
    with start("opreport", *words, "--session-dir=oprofile_data", stdout=terminal), open(reader, "rb", buffering=0) as screen:
        os.close(terminal)
        shown = b""
        with pytest.raises(OSError):  # that is how a terminal says that its last writer has gone
            while True:
                shown += screen.read(65536)
    return shown.decode().splitlines()


def width_of(line):
    return sum(2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in line.expandtabs())


def test_inclusive_lines_and_short_names():
    record("-g")
    assert "the list's line" not in run("opannotate", "--source", status=None).stdout
    assert inclusive_pages() == inclusive_pages("./app") == pytest.approx(PAGES, rel=0.05)
    assert inclusive_pages("-i", "*descend*") == pytest.approx({"the string's": 2000, "the recursion's": 2000}, rel=0.05)
    listing = run("opannotate", "--source", "--inclusive", "-t", "90").stdout
    assert re.findall(r'for file : ".*/(.*)"', listing) == ["containers.cpp"]
    [main] = rows("-l", "--inclusive", "-i", "main")
    assert re.search(rf"/\* main inclusive: +{main['inclusive_samples']} ", listing)
    refused("opannotate", "--assembly", "--inclusive", status=2, saying=["leave out --assembly"])

    whole, short = (rows("-l", "--inclusive", "--inline", "-D", mode) for mode in ("normal", " Short"))
    assert sorted(row["samples"] for row in whole) == sorted(row["samples"] for row in short)
    names = {row["symbol"] for row in short}
    assert {"descend", "fill_map", "std::vector::emplace_back"} <= names
    functions = {name for name in names if not re.fullmatch(r"\([\w ]+\)", name)}  # not (no symbols) or (skipped)
    assert not [name for name in functions if re.search(r"[<(]", re.sub(r"operator\W+", "", name))]
    assert "std::vector::emplace_back" in counts("--inclusive", "--inline", "-D", "short", "-i", "std::vector::emplace_back")


def test_inclusive_lines_without_stacks_say_so():
    record()
    done = run("opannotate", "--source", "--inclusive", status=None)
    assert "no call stacks" in done.stderr


def test_tables_fit_a_terminal():
    record("-g", output="漢字" * 12)
    tables = [[], ["-f"], ["-l"], ["-l", "--inclusive", "--inline"], ["-l", "-g", "-f"], ["-c"], ["-d", "-g"], ["--by=process,user,thread"],
              ["-l", "--by=process,thread"], ["-l", "{", "session:current", "}", "{", "}"]]
    for words in tables:
        piped = run("opreport", *words, "-n").stdout.splitlines()
        assert max(map(width_of, on_terminal(80, *words))) <= 80, words
        # All rows are there, with their figures.
        assert [line.split()[:2] for line in on_terminal(80, *words, "-n")] == [line.split()[:2] for line in piped], words
    assert max(map(width_of, on_terminal(0, "-c"))) == 80  # a serial line has no size

    words = ["-l", "--inclusive", "--inline", "-i", "*emplace_back<*", "-n"]
    assert on_terminal(120, *words)[0].endswith(" std::vector::emplace_back (inlined in fill_list in main)")
    assert on_terminal(2000, *words)[0].split() == run("opreport", *words).stdout.split()
    assert any(re.search(r"iners.cpp:\d+ +main$", line) for line in on_terminal(80, "-l", "-g", "--inclusive"))
    assert max(map(width_of, on_terminal(80, "-l", f"archive:{TOP}/tests/fixtures/format-2/wall"))) <= 80
    assert on_terminal(40, "--format=csv") == run("opreport", "--format=csv").stdout.splitlines()
