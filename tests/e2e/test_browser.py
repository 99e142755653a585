"""What opreport --browse and --top show on a pseudo-terminal, checked against the CSV report and opannotate."""
import os
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from pseudo_terminal import DOWN, ENTER, ESC, LEFT, RIGHT, TAB, UP, Terminal
from support import BIN, TOP, build, counts, refused, rows, run, shared, values

FIXTURES = TOP / "tests/fixtures"
SOURCES = [f"--search-dirs={FIXTURES}/format-1/src", "--base-dirs=/golden/src"]


def session(name, version=1):
    return f"--session-dir={FIXTURES}/format-{version}/{name}"


STACKS = session("stacks")


def share(part, whole):
    return f"{100 * part / whole:.2f}%"


def row(*cells):
    """The pattern of a whole line with these cells, with or without the cursor's mark before the last."""
    *figures, text = (re.escape(str(cell)).replace("\\ ", " ") for cell in cells)
    return f"^{' '.join(figures)} (> )?{text}$"


def whole_stacks(*words):
    lines = run("opreport", "--format=folded", "-D", "short", *words).stdout.splitlines()
    return [(line.rpartition(" ")[0].split(";"), int(line.rpartition(" ")[2])) for line in lines]


def test_enter_leads_from_images_to_assembly_and_each_key_for_back_returns():
    total = sum(counts(STACKS).values())
    stacks = whole_stacks(STACKS)

    def with_callees(name):
        return sum(count for frames, count in stacks if name in frames)

    with Terminal("opreport", "--browse", STACKS, *SOURCES) as user:
        images = Counter()
        for one in rows(STACKS, "-l"):
            images[Path(one["image"]).name] += int(one["samples"])
        user.shows(f"{total} samples of cpu-clock in app", r"\? help q quit$", *(rf"^{count} {share(count, total)} \S+ (> )?{name}$" for name, count in images.items()))
        own = counts(STACKS)
        user.press(ENTER, "^Symbols in app", *(row(own[name], share(own[name], total), share(with_callees(name), total), name) for name in ["leaf", "only_after", "serve"]))

        callers = Counter()
        for frames, count in stacks:
            if "leaf" in frames:
                callers[frames[frames.index("leaf") - 1]] += count
        assert len(callers) == 3
        user.press(RIGHT, "^Callers and callees of leaf", *(row(count, share(count, total), "app", name) for name, count in callers.items()))
        user.press(ENTER, "^Source of leaf", rf"{share(own['leaf'], total)} 34 > spin\(rounds\);")

        listing = run("opannotate", "--assembly", "-i", "leaf", STACKS).stdout
        count, address, mnemonic = max(re.findall(r"^ *(\d+) +[\d.]+ *: *([0-9a-f]+):\t(\w+)", listing, re.M), key=lambda found: int(found[0]))
        user.press(ENTER, "^Assembly of leaf", f"^{count} {share(int(count), total)} {address} > {mnemonic}")
        for key, title in [(ESC, "Source of"), ("\177", "Callers and"), (LEFT, "Symbols in"), ("h", "Images")]:
            user.press(key, f"^{title}")
        user.press("?", "^Help", "q quit$", "^calls.$")
        user.press("q")
        assert user.status() == 0 and user.is_restored()


def test_a_line_has_opannotates_count_and_a_caller_opens_at_its_call():
    total = sum(counts(STACKS).values())
    listing = run("opannotate", "--source", STACKS, *SOURCES).stdout
    count, text = max(re.findall(r"^ *(\d+) +[\d.]+ *: *(.+)", listing, re.M), key=lambda found: int(found[0]))
    from_descend = sum(count for frames, count in whole_stacks(STACKS) if frames[-2:] == ["descend", "leaf"])
    with Terminal("opreport", "--browse", "--inline", STACKS, *SOURCES) as user:
        user.press("s", r"^Source of spin \(inlined\)", rf"^{count} {share(int(count), total)} .*\d+ > {re.escape(text[:20]).replace(chr(92) + ' ', ' ')}")
        user.press(f"S/leaf{ENTER}c{UP}{UP}s", "^Source of descend", rf"{share(from_descend, total)} 40 > leaf\(60\);")
        user.press(f"S/serve{ENTER}s", "^Source of serve", r"> .*leaf\(")
        user.press(TAB, r"> .*parse\(", "^Hot line 2 of")
        user.press(f"/DESCEND(depth{ENTER}", r"42 > descend\(depth - 1\);")


def test_names_are_short_and_the_whole_one_is_a_key_away():
    with Terminal("opreport", "--browse", STACKS) as user:
        user.press(f"/parse{ENTER}", "> shop::parse in app$")
        user.press("w", r"^shop::parse\(std::__cxx11::basic_string<char,", r"unsigned\s*int\)$", "^_ZN4shop5parse")
    with Terminal("opreport", "--browse", "-D", "none", "-i", "shop::parse", STACKS) as user:
        user.shows("> _ZN4shop5parse", "q quit")
        assert "leaf" not in user.text()


def test_labels_filter_as_a_term_does():
    labelled = [session("labelled", 2), "event:cpu-clock"]
    by_firmware = values(*labelled, by="firmware")
    chosen = min(filter(None, by_firmware), key=by_firmware.get)
    filtered = values(*labelled, f"label:firmware={chosen}")
    with Terminal("opreport", "--browse", *labelled) as user:
        user.press(f"L/firmware{ENTER}{ENTER}", *(rf"^\d+ {share(value, by_firmware.total())} (> )?{re.escape(name)}$" for name, value in by_firmware.items() if name))
        user.press(f"/{chosen}{ENTER}{ENTER}", rf"^\[firmware={chosen}\] Symbols", rf"^\d+ {share(filtered['leaf'], filtered.total())} .* leaf$")


def test_each_event_has_its_own_figures():
    faults = counts(session("events"), "event:page-faults")["touch_pages"]
    with Terminal("opreport", "--browse", "-l", session("events"), *SOURCES) as user:
        user.shows("samples of cpu-clock", "e event")
        user.press("e", "samples of page-faults", f"^{faults} .* > touch_pages$")
        user.press("s", rf"^{faults} 100.00% \d+ >")
    with Terminal("opreport", "--browse", "-l", session("wall", 2)) as user:
        for keys, event in [("", "wall"), ("e", "cpu-clock"), ("e", "off-cpu")]:
            spent = values(session("wall", 2), f"event:{event}")
            user.press(keys, f"{spent.total() / 1e6:.3f} ms of {event}", rf"^{spent['work'] / 1e6:.3f} {share(spent['work'], spent.total())} .* work$")


def test_what_is_missing_is_told_with_its_cure():
    warnings = run("opreport", "--inclusive", session("board")).stderr.splitlines()
    with Terminal("opreport", "--browse", "-l", session("board"), size=(400, 50)) as user:
        user.shows(f"! {len(warnings)} warnings")
        user.press("!", *(re.escape(line.removeprefix("opreport: ")).replace("\\ ", " ") for line in warnings))
        user.press(f"h/oprofiled{ENTER}s", "no source lines: no oprofiled with build-id .* --image-path")
        user.press("a", "no assembly: no oprofiled with build-id .* --image-path")
        user.press("q")
        assert user.status() == 0
        assert user.received.decode().rpartition("\033[?1049l")[2].count("opreport: ") == len(warnings)
    with Terminal("opreport", "--browse", "-l", session("flat")) as user:
        user.press(ENTER, "no call stacks; record with operf -g")
        user.press(ENTER, "1 source file was not found, such as /golden/src/app.cpp", "--search-dirs")


def test_flags_choose_the_first_page():
    with Terminal("opreport", "--browse", "--inclusive", "-t", "50", "-g", "-w", STACKS, size=(120, 24)) as user:
        user.shows("o sort: total", r"0000[0-9a-f]{4} spin.h:\d+ app leaf$", "q quit")
        assert "encode" not in user.text()
    by_thread = counts(session("threads"), "--by=tid", by="tid")
    with Terminal("opreport", "--browse", "--by=tid", session("threads")) as user:
        user.shows(*(row(count, share(count, by_thread.total()), tid) for tid, count in by_thread.items()))


@pytest.mark.parametrize("flags, cure", [("{ session:previous } { }", "compare"), ("--format=csv", "other formats"), ("-o x", "files"), ("-d", "key a"),
                                         ("--follow", "--top"), ("--interval=1s", "--since"), ("--explain", "leave out"), ("-n", "--no-header")])
def test_flags_without_effect_are_refused(flags, cure):
    refused("opreport", "--browse", STACKS, *flags.split(), status=2, saying=["--browse", cure])


PROGRAM = """#include <map>\r
#include <sys/mman.h>\r
static inline __attribute__((always_inline)) void fill(std::map<int, char*>& pages)\r
{\r
\tfor (auto& [number, page] : pages)\r
\t\t*(volatile char*)page = 1; // \033[2J \udcff 日本語 end\r
}\r
int main()\r
{\r
    std::map<int, char*> pages;\r
    for (int i = 0; i < 300; ++i)\r
        pages[i] = (char*)mmap(0, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\r
    fill(pages);\r
}\r
"""


def test_an_inlined_function_is_found_and_its_odd_source_stays_text(live):
    Path("app.cpp").write_text(PROGRAM, errors="surrogateescape", newline="")
    run("g++", "-std=c++17", "-O2", "-g", "app.cpp", "-o", "app")
    run("operf", "-e", "page-faults:1", "./app")
    in_main = counts()["main"]
    assert in_main >= 300
    with Terminal("opreport", "--browse", "-l") as user:
        user.shows(rf"^{in_main} .* > main\n \S+% (\S+% )?app fill \(inlined\)$")
        user.press(DOWN + "s>", r"^300 .* 6 > .*\\x1b\[2J \\xff 日本語 end$")
    with Path("app.cpp").open("a") as source:
        source.write("// edited\n")
    os.utime("app.cpp", (0, Path("app").stat().st_mtime + 100))
    with Terminal("opreport", "--browse", "-i", "fill", LANG="C") as user:
        user.press("s>", r"app.cpp\s+has\s+changed\s+since", r"\\xff \?\?\? end$")
        assert user.received.isascii()


def test_oprofiles_arcs_give_callers():
    archive = f"archive:{shared('oprofile-sessions/b/archive')}"
    hottest = run("opreport", "-c", "-D", "short", archive).stdout.split("-" * 79)[1]
    callers = re.findall(r"^  (\d+) .* (demo::\w+)$", hottest, re.M)
    assert len(callers) == 3
    with Terminal("opreport", "--browse", "-l", archive, f"--search-dirs={shared('oprofile-sessions/b/src')}") as user:
        user.press(ENTER, "^Callers and callees of demo::spin", *(rf"^{count} .* {name}$" for count, name in callers))
        user.press(UP + "s", "^Source of demo::heavy", r"36 > .* heavy\(")


def test_top_follows_a_collector_keeps_the_place_and_pauses(daemon):
    program = build("""#include <stdlib.h>
        #include <sys/mman.h>
        #define TOUCH(pages) for (int i = 0; i < pages; ++i) *(volatile char*)mmap(0, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = __LINE__
        KEEP void first(int pages) { TOUCH(pages); }
        KEEP void second(int pages) { TOUCH(pages); }
        int main(int argc, char** argv) { first(atoi(argv[1])); second(atoi(argv[2])); }""")
    with Terminal("opreport", "--top", "--interval=1h", "-i", "first,second", "--session-dir=oprofile_data") as before:
        assert before.status() == 1 and b"opreport: " in before.received  # there is no session yet
    run("opcontrol", "--event=page-faults:1", f"--image={program}", "--use-kallsyms=n", "--start")

    def touch(first, second):
        run(program, first, second)
        run("opcontrol", "--dump")

    with Terminal("opreport", "--top", "--interval=1h", "-i", "first,second") as user:
        user.shows("^opreport --top", "Waiting for samples.|Idle.|No samples here.")
        touch(30, 20)
        user.shows(r"^30 .* > first\n20 .* second$")
        user.press("j", "> second$")
        touch(0, 40)
        user.shows(r"^60 .* > second\n30 .* first$")
        user.press("p", "PAUSED")
        touch(100, 0)
        user.press(ENTER, "^Callers and callees of second")
        user.press(ESC, r"^60 .* > second\n30 .* first$")
        user.press("p", r"^130 .* first\n60 .* > second$")
        user.press("q")
        assert user.status() == 0 and user.is_restored()


def test_without_its_second_program_opreport_says_so():
    shutil.copy(BIN / "opreport", ".")
    with Terminal("./opreport", "--browse", STACKS) as user:
        assert user.status() == 1 and b"opbrowse: No such file or directory; --browse needs it beside opreport" in user.received
