"""Samples stand on the file that was compiled, or the tools say that they guessed."""
import os
import re
import shutil
from pathlib import Path

import pytest
from browser.page_data import data_of, frames_of
from support import WORKLOADS, build, counts, own_programs, profile, rows, run, sh

pytestmark = pytest.mark.usefixtures("live")
HOT = '#include "burn.h"\nKEEP void hot(void)\n{\n    BURN(0.06); /* the hot line */\n}\nint main(void) { hot(); }\n'
DECOY = HOT.replace("the hot line", "another file")
HAS_CHECKSUMS = "clang -gdwarf-5"


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text.encode())


def counted_lines(listing):
    """The text of each line that has samples, with their number."""
    return {text: int(count) for count, text in re.findall(r"^ *(\d+) +[\d.e-]+ :(.*)", listing, re.M)}


def remarks_on(listing, least=20):
    return {text.partition("/* ")[2].partition(" */")[0] for text, count in counted_lines(listing).items() if count >= least}


def html_excerpts(*words):
    """For each function in the page, its sampled lines: their numbers, their text, and the note on their file."""
    excerpts = {}
    for frame in frames_of(data_of(run("opreport", "--format=html", *words).stdout)):
        if frame.file:
            excerpts.setdefault(frame.function, []).append((frame.line, frame.file["lines"].get(str(frame.line)), frame.file["note"]))
    return excerpts


def assert_hot_line_everywhere(*words):
    """Gives what the plain listing says on stderr."""
    done = run("opannotate", "-s", "-i", "hot", *words)
    assert remarks_on(done.stdout) == {"the hot line"}
    assert "the hot line" in run("opannotate", "-a", "-s", "-i", "hot", *words).stdout
    assert "the hot line" in str(html_excerpts(*(word for word in words if "--base-dirs" not in word))["hot"])
    shutil.rmtree("out", ignore_errors=True)
    run("opannotate", "-s", "-i", "hot", "-o", "out", *words)
    assert [remarks_on(path.read_text()) for path in Path("out").rglob("w.c")] == [{"the hot line"}]
    return done.stderr


@pytest.mark.parametrize("compiler", ["gcc -gdwarf-4", "gcc -gdwarf-5", "clang -gdwarf-4", HAS_CHECKSUMS])
@pytest.mark.parametrize("arguments", [
    "$top/src/w.c",
    "../src/w.c",
    "../src/w.c -ffile-prefix-map=$top=.",
    "$top/src/w.c -ffile-prefix-map=$top=.",
    "../src/w.c -fdebug-prefix-map=$PWD=.",
    "$top/src/w.c -fdebug-prefix-map=$top=/made/up",
    "../src/w.c -ffile-prefix-map=$top=/made/up",
])
def test_every_form_of_path_in_place_moved_and_packed(compiler, arguments):
    write("tree/src/w.c", HOT)
    sh(f"top=$PWD/tree; mkdir $top/build; cd $top/build; {compiler} -O2 -I{WORKLOADS} {arguments} -o w")
    profile("tree/build/w")
    in_place = assert_hot_line_everywhere()
    if compiler == HAS_CHECKSUMS or "prefix-map" not in arguments:
        assert "guess" not in in_place
    run("oparchive", "--sources", "-x", "-o", "packed")

    sh("mv tree moved")
    moved = assert_hot_line_everywhere("--search-dirs=moved")
    assert compiler != HAS_CHECKSUMS or "guess" not in moved
    if "prefix-map" not in arguments:
        assert ("guess" in moved) == (compiler != HAS_CHECKSUMS)
    if advice := re.search("confirm it with (.*)", moved):
        assert "guess" not in assert_hot_line_everywhere(*advice[1].split())

    sh("rm -r moved oprofile_data")
    assert ("guess" in assert_hot_line_everywhere("archive:packed")) == ("guess" in in_place)


@pytest.mark.parametrize("compiler", ["gcc -g", HAS_CHECKSUMS])
def test_dots_behind_a_symbolic_link(compiler, work):
    write("disk/src/w.c", HOT)
    write("home/src/w.c", DECOY)
    sh(f"mkdir disk/build; ln -s {work}/disk/build home/build; cd home/build; {compiler} -O2 -I{WORKLOADS} ../src/w.c -o w")
    profile("disk/build/w")
    assert "guess" not in assert_hot_line_everywhere()
    assert rows("-l", "-g", "-f", "-i", "hot")[0]["file"] == f"{work}/disk/src/w.c"
    run("oparchive", "--sources", "-x", "-o", "packed")
    sh("rm -r disk/src")
    assert "not found" in run("opannotate", "-s", "-i", "hot", "--include-file=w.c", status=1).stderr
    assert "guess" not in assert_hot_line_everywhere("archive:packed")


def test_dots_behind_a_folder_that_is_gone_are_a_guess():
    write("src/w.c", HOT)
    sh(f"mkdir build; cd build; gcc -g -O2 -I{WORKLOADS} ../src/w.c -o ../w; cd ..; rmdir build")
    profile("./w")
    advice = re.search("is only a guess.*confirm it with (.*)", assert_hot_line_everywhere())
    assert advice and "guess" not in assert_hot_line_everywhere(*advice[1].split())


def test_each_of_two_archives_gives_its_own_builds_source():
    for name, text in (("first", HOT), ("second", DECOY.replace("0.06", "0.07"))):
        write("w.c", text)
        sh(f"gcc -g -O2 -I{WORKLOADS} w.c -o w")
        profile("./w")
        run("oparchive", "--sources", "-x", "-o", name)
    done = run("opannotate", "-s", "-i", "hot", "archive:first", "archive:second")
    assert remarks_on(done.stdout) == {"the hot line", "another file"} and "w.c" not in done.stderr


def build_namesakes(compiler, library):
    write("lib/src/util.c", '#include "burn.h"\nKEEP void library_work(void) { BURN(0.06); } /* the library */\n')
    write("app/src/util.c", '#include "burn.h"\n/* only a comment */\nvoid library_work(void);\n'
                            "int main(void) { library_work(); BURN(0.06); } /* the program */\n")
    start = f"{compiler} -O1 -I{WORKLOADS} -ffile-prefix-map=$PWD=. src/util.c"
    sh(f"top=$PWD; mkdir -p bin/a/b/c; cd lib; {start} -fPIC {'-shared' if library.endswith('.so') else '-c'} -o $top/bin/a/b/c/{library};"
       f"cd ../app; {start} $top/bin/a/b/c/{library} -o $top/bin/a/b/c/w")
    profile("bin/a/b/c/w")


@pytest.mark.parametrize("compiler", ["gcc -g", HAS_CHECKSUMS])
@pytest.mark.parametrize("library", ["libwork.so", "work.o"])
def test_two_sources_of_one_name(compiler, library):
    build_namesakes(compiler, library)
    both = {"the library", "the program"}
    for order in ("app,lib", "lib,app"):
        done = run("opannotate", "-s", f"--search-dirs={order}")
        assert remarks_on(done.stdout) == both
        assert ("has that path too" in done.stderr) == (compiler != HAS_CHECKSUMS)
    listing = run("opannotate", "-a", "-s", "-i", "main,library_work", "--search-dirs=app,lib").stdout
    assert all(remark in listing for remark in both) and "only a comment" not in listing
    excerpts = html_excerpts("--search-dirs=app,lib")
    assert "the library" in str(excerpts["library_work"]) and "the program" in str(excerpts["main"])

    half = run("opannotate", "-s", "--search-dirs=app")
    assert remarks_on(half.stdout) == {"the program"}
    assert re.search(r"not found, such as src/util.c of .*app/src/util.c (has another checksum|is another file)", half.stderr)

    run("oparchive", "--sources", "--search-dirs=app,lib", "-o", "packed")
    sh("rm -r app lib bin oprofile_data")
    assert remarks_on(run("opannotate", "-s", "archive:packed").stdout) == both
    run("opannotate", "-s", "archive:packed", "-o", "out")
    assert {remark for path in Path("out").rglob("util.c") for remark in remarks_on(path.read_text())} == both


def test_one_file_for_two_units_of_one_path_is_called_a_guess():
    for name in "ab":
        write(f"{name}/util.c", f'#include "burn.h"\nstatic KEEP void work(void) {{ BURN(0.05); }} /* of {name} */\nvoid {name}(void) {{ work(); }}\n')
        sh(f"cd {name}; gcc -O1 -g -I{WORKLOADS} -ffile-prefix-map=$PWD=. -c util.c")
    profile(build("void a(void), b(void);\nint main(void) { a(); b(); }", "app", "a/util.o", "b/util.o"))
    assert "several units were compiled from that path" in run("opannotate", "-s", "-i", "work", "--search-dirs=a").stderr
    assert "has that path too" in run("opannotate", "-s", "-i", "work", "--search-dirs=a,b").stderr
    assert "such as util.c" in run("opannotate", "-s", status=None).stderr


def test_an_archive_with_sources_only_at_their_recorded_paths():
    """The first release packed them so."""
    write("src/w.c", HOT)
    sh(f"mkdir build; cd build; gcc -g -O2 -I{WORKLOADS} ../src/w.c -o w")
    profile("build/w")
    run("oparchive", "--sources", "-x", "-o", "packed")
    sh("rm -r src build oprofile_data packed/var/lib/oprofile/sources")
    assert "guess" not in assert_hot_line_everywhere("archive:packed")


@pytest.mark.parametrize("built, now", [("\n", "\r\n"), ("\r\n", "\n"), ("\n", "\n")])
def test_a_checksum_forgives_line_ends_and_times_but_no_edit(built, now):
    write("w.c", HOT.replace("\n", built))
    sh(f"{HAS_CHECKSUMS} -O2 -I{WORKLOADS} w.c -o w")
    profile("./w")
    write("w.c", HOT.replace("\n", now))
    sh("touch -d tomorrow w.c")
    assert "w.c" not in assert_hot_line_everywhere()
    write("w.c", DECOY)
    assert "its checksum differs" in run("opannotate", "-s", "-i", "hot").stderr
    assert "its checksum differs" in run("opannotate", "-a", "-s", "-i", "hot").stderr
    assert "has changed" in str(html_excerpts()["hot"])


@pytest.mark.parametrize("compiler", ["gcc -g", HAS_CHECKSUMS])
def test_the_advice_for_an_edited_source_helps(compiler):
    write("w.c", HOT)
    sh(f"{compiler} -O2 -I{WORKLOADS} w.c -o w; mkdir old; cp w.c old")
    profile("./w")
    write("w.c", DECOY)
    sh("touch -d tomorrow w.c")
    assert re.search("has changed.*--search-dirs", run("opannotate", "-s", "-i", "hot").stderr)
    assert "has changed" not in assert_hot_line_everywhere("--search-dirs=old")


def test_line_zero_counts_under_its_function():
    profile(build("""#include <algorithm>
        #include <vector>
        int main() {
            std::vector<unsigned> numbers(3000000);
            unsigned x = 1;
            for (auto& n : numbers) n = x = x * 1664525 + 1013904223;
            std::sort(numbers.begin(), numbers.end());
            return numbers[0] > numbers[1];
        }""", compiler="clang++"))
    details = rows("-d", "-x")
    places = run("llvm-symbolizer", "--obj=app", "--no-inlines", "--functions=none", "--output-style=GNU",
                 *("0x" + row["address"].removeprefix("0x") for row in details)).stdout.splitlines()
    expected = sum(int(row["samples"]) for row, place in zip(details, places, strict=True) if place.endswith(":0") and "??" not in place)
    done = run("opannotate", "-s", "-x", own_programs())
    on_zero = {text: count for text, count in counted_lines(done.stdout).items() if ", line 0: " in text}
    assert sum(on_zero.values()) == expected > 0 and any("__introsort_loop" in text for text in on_zero)
    file_totals = sum(map(int, re.findall(r"Total samples for file.*\n.*\n \* +(\d+)", done.stdout)))
    without_lines = sum(map(int, re.findall(r"(\d+) samples have no source lines", done.stderr)))
    assert file_totals + without_lines == counts("-x", own_programs()).total() and without_lines < 3
    assert "/* line 0: " in run("opannotate", "-a", "-s", "-x").stdout
    assert re.search(rf"line 0: +{expected} samples", run("opreport", "--explain", "-x").stdout)
    assert any(line == 0 for lines in html_excerpts("-x").values() for line, _, _ in lines)


COLD = """KEEP __attribute__((cold)) void rare(void) { __asm__ volatile(""); }
void work(int yes)
{
    if (__builtin_expect(yes, 0)) {
        rare();
        BURN(0.06); /* the cold line */
        rare();
    }
    BURN(0.06); /* the warm line */
}
int main(int count, char** words) { void (*volatile call)(int) = work; call(count); }
"""


@pytest.mark.parametrize("compiler, flags, name", [
    ("gcc", "", "work"), ("g++", "", "work"), ("g++", "", "work(int)"), ("g++", "", "_Z4worki"),
    ("clang", "-mllvm -hot-cold-split -mllvm -hotcoldsplit-threshold=-9", "work"), ("clang++", "-mllvm -hot-cold-split -mllvm -hotcoldsplit-threshold=-9", "work(int)"),
    ("clang", "-fbasic-block-sections=all", "work"),
])
def test_a_function_is_annotated_with_its_cold_parts(compiler, flags, name):
    profile(build(COLD, "app", *flags.split(), compiler=compiler))
    parts = counts("-D", "none", "-i", "*work*", "-x", own_programs())
    assert any("." in part for part in parts)
    assert remarks_on(run("opannotate", "-s", "-i", name).stdout) == {"the cold line", "the warm line"}
    assert set(re.findall(r"^[0-9a-f]+ <(.*)>:", run("opannotate", "-a", "-i", name).stdout, re.M)) == set(parts)
    assert not any("work" in text for text in re.findall(r"^[0-9a-f]+ <(.*)>:", run("opannotate", "-a", "-e", name, "-x", status=None).stdout, re.M))


@pytest.mark.parametrize("ending", ["/", "//", "/."])
def test_a_session_path_as_the_shell_completes_it(ending):
    write("w.c", HOT)
    sh(f"gcc -O2 -I{WORKLOADS} w.c -o w")
    profile("./w")
    run("oparchive", f"session:{os.getcwd()}/oprofile_data/samples/current{ending}", "-o", "packed")
    assert counts("archive:packed") == counts()
