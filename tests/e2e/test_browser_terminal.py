"""The terminal browser on odd terminals, and what it leaves behind."""
import os
import re
import resource
import shutil
import signal
import subprocess
import termios
from pathlib import Path

import pytest
from pseudo_terminal import DOWN, ENTER, ESC, Terminal
from support import BIN, TOP, refused

FIXTURES = TOP / "tests/fixtures/format-1"
STACKS = f"--session-dir={FIXTURES}/stacks"
BROWSE = ["opreport", "--browse", "-l", STACKS, f"--search-dirs={FIXTURES}/src", "--base-dirs=/golden/src"]
FIRST_SCREEN = ["> leaf$", r"q quit\Z"]


@pytest.mark.parametrize("term", ["vt100", "vt102", "vt220", "linux", "xterm-lacking-terminfo", ""])
def test_a_serial_line_gets_few_bytes_and_only_ascii(term):
    with Terminal(*BROWSE, size=(0, 0), TERM=term, LANG="C") as user:
        user.shows(*FIRST_SCREEN)
        user.press(f"s/KEEP void descend{ENTER}", "37 > KEEP void descend", " 37/")
        before = len(user.received)
        for line in range(38, 68):  # most of these scroll
            user.press(DOWN, f" {line} >", f" {line}/")
        assert len(user.received) - before < 30 * 400
        source = (FIXTURES / "src/app.cpp").read_text().splitlines()
        user.shows(*(rf" {number}\b[ >]*{re.escape(source[number - 1].strip()[:20])}".replace("\\ ", " ") for number in range(50, 68)))
        user.press("q")
        assert user.status() == 0 and user.is_restored()
        assert user.received.isascii() and b"\033[?1049h" not in user.received


def test_an_arrow_whose_bytes_come_slowly_is_still_an_arrow():
    with Terminal(*BROWSE, TERM="vt100") as user:
        user.shows(*FIRST_SCREEN)
        user.press(ESC, "^Images")
        user.press("[B", "^Symbols", r"> spin \(inlined\)$")


def test_it_follows_the_windows_size():
    with Terminal(*BROWSE, LINES="10", COLUMNS="40") as user:
        user.shows(*FIRST_SCREEN)
        for size in [(1, 1), (5, 2), (30, 6)]:
            user.resize(size)
        user.shows("> leaf$", r"q quit\Z")
        user.resize((500, 200))
        user.shows("^Symbols.{400,}o sort", r"w whole name \? help q quit\Z")


@pytest.mark.parametrize("term", ["xterm", "vt100"])
@pytest.mark.parametrize("name, status", [("INT", 0), ("TERM", 0), ("HUP", 0), ("QUIT", -3), ("ABRT", -6), ("SEGV", -11)])
def test_a_signal_leaves_the_terminal_as_it_was(term, name, status):
    with Terminal(*BROWSE, TERM=term) as user:
        resource.prlimit(user.process.pid, resource.RLIMIT_CORE, (0, 0))
        user.shows(*FIRST_SCREEN)
        assert not user.modes()[3] & (termios.ECHO | termios.ICANON)
        if name in ("INT", "QUIT"):
            user.press({"INT": "\003", "QUIT": "\034"}[name])
        else:
            user.process.send_signal(signal.Signals[f"SIG{name}"])
        assert user.status() == status and user.is_restored()
        assert user.lines()[-1] == ""


def test_an_error_is_told_on_a_restored_terminal():
    shutil.copytree(FIXTURES / "stacks", "oprofile_data")
    with Terminal("opreport", "--top") as user:
        user.shows(*FIRST_SCREEN)
        Path("loop").symlink_to("manifest")
        Path("loop").replace("oprofile_data/samples/current/manifest")
        assert user.status() == 1 and user.is_restored()
        assert re.search(rb"opreport: cannot read .*manifest", user.received.rpartition(b"\033[?1049l")[2])


def test_ctrl_z_gives_the_terminal_back_and_fg_takes_it_again():
    script = f"set -m; {BIN}/opreport --browse -l {STACKS}; echo stopped; read line; fg"
    with Terminal("sh", "-c", script) as user:
        user.shows(*FIRST_SCREEN)
        user.press("\032", "stopped")
        assert user.is_restored()
        user.screen.reset()
        user.press(ENTER, *FIRST_SCREEN)
        user.press("?", "^Help")
        user.press("q")
        assert user.status() == 0 and user.is_restored()


@pytest.mark.parametrize("flag, stdin", [("--browse", None), ("--top", subprocess.DEVNULL)])
def test_it_ends_when_the_terminal_vanishes_without_a_signal(flag, stdin):
    # The shell leads the session, so only it gets SIGHUP.
    with Terminal("sh", "-c", f"trap '' HUP; {BIN}/opreport {flag} -l {STACKS}; exit $?", stdin=stdin) as user:
        user.shows(*FIRST_SCREEN)
        user.hang_up()
        assert user.process.wait(60) == 0


def test_without_a_usable_terminal_browse_says_what_to_do_and_top_carries_on():
    refused(*BROWSE, saying=["opreport: --browse needs a terminal", "standard output"])
    for options, message in [({"TERM": "dumb"}, b"TERM=dumb cannot move its cursor"), ({"TERM": "nonesuch"}, b"TERM=nonesuch is unknown"),
                             ({"stdin": subprocess.DEVNULL}, b"standard input is none")]:
        with Terminal(*BROWSE, **options) as user:
            assert user.status() == 1 and message in user.received and b"\033" not in user.received
        with Terminal("opreport", "--top", STACKS, **options) as user:
            user.shows(*FIRST_SCREEN)
            os.kill(user.process.pid, signal.SIGTERM)
            assert user.status() == 0 and user.is_restored()
