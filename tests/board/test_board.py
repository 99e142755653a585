"""What a board records, and what the workstation makes of it."""
import os
import re
from pathlib import Path

import pytest
from support import TOP, assert_split, counts, parse_csv, rows, run, sh, shares

pytestmark = pytest.mark.usefixtures("results")
MODULES = ["--session-dir=sessions/oprofile", "session:modules"]
EMULATED = 9  # points; QEMU's interrupts and its translation of code take time from one function or another
SOURCES = f"--search-dirs={TOP}/tests/workloads/module"


def test_modules_are_named_from_kallsyms_alike_on_board_and_host():
    on_host = rows(*MODULES, "-l", "hotmod", "lz4_compress")
    assert on_host == parse_csv(Path("board.csv").read_text())
    first, second = (int(row["samples"]) for row in on_host if row["symbol"] == "spin")
    assert first / (first + second) == pytest.approx(0.75, abs=0.05)
    assert counts(*MODULES, "lz4-compress.ko").most_common(1)[0][0].startswith("LZ4_compress")


def test_init_code_and_a_module_at_the_same_addresses_keep_their_own_names():
    assert Path("first-address.txt").read_text().split()[5] == Path("second-address.txt").read_text().split()[5]
    assert counts(*MODULES, "hotmod")["hotmod_init"] > 100
    assert shares(*MODULES, "other_mod")["other_spin"] > 95
    assert counts(*MODULES, "other_mod").total() > 300


@pytest.mark.parametrize("pack", ["true", "xz", "zstd -q --rm", "gzip"])
def test_every_source_file_of_a_module_is_annotated(pack, tmp_path):
    sh(f"mkdir -p {tmp_path}/a/b; cp module/hotmod.ko {tmp_path}/a/b; {pack} {tmp_path}/a/b/hotmod.ko")
    text = run("opannotate", "--source", *MODULES, "hotmod", f"--image-path={tmp_path}", SOURCES).stdout
    totals = {name: int(count) for name, count in re.findall(r'file : "/driver/(\w+\.c)"\n \* \n \* +(\d+)', text)}
    assert totals["alpha.c"] / (totals["alpha.c"] + totals["beta.c"]) == pytest.approx(0.75, abs=0.05)
    assert re.search(r"^ +\d+ +[\d.]+ :\s+for \(turn = 0;", text, re.M), "a line of .init.text"


@pytest.mark.parametrize("session, module", [(MODULES, "hotmod"), (["--session-dir=sessions/kernel"], "leaves")])
def test_each_function_of_a_module_has_its_own_file_and_line(session, module):
    report = run("opreport", "-l", "-g", *session, module, "--image-path=module").stdout
    report = report.replace("init_module", "hotmod_init")  # its alias
    listed = re.findall(r"^\d+ +[\d.]+ +(\w+\.[ch]):(\d+) .*?(\w+)$", report, re.M)
    wanted = {"hotmod": {("alpha.c", "spin"), ("beta.c", "spin"), ("main.c", "hotmod_init")},
              "leaves": {("leaves.c", "own_leaf"), ("leaves.c", "via_stale_link"), ("leaves.c", "via_stub")}}[module]
    assert wanted <= {(file, name) for file, _, name in listed}
    for file, line, name in listed:
        if file.endswith(".c"):
            above = Path("module", file).read_text().splitlines()[:int(line)]
            heads = [text for text in above if re.match(r"\w.*\)( \{\})?$", text)]
            assert f" {name}(" in heads[-1], (file, line, name)


def test_a_module_of_another_build_is_refused_by_name(arch):
    run(TOP / "tests/board/build-module", arch, "rebuilt", "-fno-inline-functions-called-once -O1")
    done = run("opannotate", "--source", *MODULES, "hotmod", "--image-path=rebuilt", status=1)
    assert "rebuilt/hotmod.ko is another build" in done.stderr


def test_a_stripped_program_is_paired_with_its_unstripped_twin():
    assert_split(shares(*MODULES, "split-stripped", "-i", "half,three_tenths,fifth", "--image-path=unstripped"), within=EMULATED)
    text = run("opannotate", "--source", *MODULES, "./unstripped/split-stripped").stdout
    assert max(re.findall(r"^ *(\d+) +[\d.]+ :(.*)", text, re.M), key=lambda line: int(line[0]))[1].count("the hottest line") == 1


@pytest.mark.parametrize("image", ["unstripped/split-stripped", "module/hotmod.ko"])
def test_assembly_equals_objdumps(triple, image):
    def mnemonics(text):
        return set(re.findall(r" ([0-9a-f]+):\t(\S+)", text))

    ours = mnemonics(run("opannotate", "--assembly", *MODULES, f"./{image}", "-i", "half,spin,hotmod_init").stdout)
    assert len(ours) > 15 and ours <= mnemonics(run(f"{triple}-objdump", "-d", "--no-show-raw-insn", image).stdout)
    assert image.endswith(".ko") or ours <= mnemonics(Path("board-assembly.txt").read_text())


def test_special_pages(arch):
    vdsos = [row for row in rows(*MODULES, "[vdso]") if int(row["samples"]) > 20]
    assert len(vdsos) == (2 if arch == "arm64" else 1)
    assert "<" in run("opannotate", "--assembly", *MODULES, "[vdso]").stdout
    assert counts(*MODULES, "[vectors]").most_common(1)[0][0] == "__kuser_cmpxchg"


def test_the_default_event_is_cycles():
    assert re.search(r"PMU: +yes", Path("check.txt").read_text())
    assert set(counts("--session-dir=sessions/default", by="event")) == {"cycles"}
    assert_split(shares("--session-dir=sessions/default", "-i", "half,three_tenths,fifth", "--image-path=unstripped"), within=EMULATED)


def test_probes_count_and_refuse_thumb():
    assert Path("calls.txt").read_text() == "./calls:counted,120,100.00\n"
    assert "Thumb" in Path("thumb-probe.txt").read_text()


def test_a_plain_users_process_keeps_its_samples_among_short_lived_children():
    assert counts("--session-dir=sessions/turns")["long_work"] > 15, "600 ms are 60 periods, less those before operf has seen the first children end"


def test_restricted_views_say_why():
    assert "Kernel time was not sampled" in run("opreport", "--session-dir=sessions/plain").stdout
    done = run("opreport", "-l", "--session-dir=sessions/hidden", "kallsyms", "--merge=lib", "--format=csv")
    assert len(parse_csv(done.stdout)) == 1 and "kptr_restrict" in done.stderr


def test_throttling_is_counted():
    assert re.search(r"\d+ times the kernel throttled", run("opreport", "--session-dir=sessions/throttled").stderr)


def test_the_tools_use_no_helper_in_the_vector_page(arch, triple):
    code = run(f"{triple}-objdump", "-d", *(["-Mforce-thumb"] if arch == "armhf" else []), TOP / f"build/{arch}/bin/oprofiled").stdout
    assert "dmb" in code and not re.search(r"0xffff0f[6ace]0", code)


def test_an_archive_stands_alone(tmp_path):
    run("oparchive", *MODULES, "hotmod", "--image-path=module", "--sources", SOURCES, "-o", tmp_path)
    assert "x = x * 33 + n" in run("opannotate", "--source", f"archive:{tmp_path}", "session:modules", "hotmod").stdout


def test_the_collector_is_small(arch):
    size, resident = (TOP / f"build/{arch}/bin/oprofiled").stat().st_size, int(Path("memory.txt").read_text().split()[1]) * 1024
    print(f"{arch}: oprofiled is {size} bytes, and {resident} resident")
    assert arch != "armhf" or (size <= 2_500_000 and resident <= 6_000_000)


def test_a_board_without_a_pmu_and_a_power_cut(arch):
    sh("truncate -s 64M disk; mkfs.ext4 -q disk")
    disk = ["-drive", "if=none,id=d,format=raw,file=disk", "-device", "virtio-blk-device,drive=d"]
    for status in (125, 0):
        run(TOP / "tests/board/run-guest", arch, ".", "no-pmu.sh", *disk, env=os.environ | {"PMU": "0"}, status=status)
    assert re.search(r"PMU: +no .*cpu-clock", Path("no-pmu-check.txt").read_text())
    assert "cpu-clock" in Path("no-pmu-start.txt").read_text() and "no PMU" in Path("refused.txt").read_text()
    before, after, resumed = (sum(int(row["samples"]) for row in parse_csv(Path(f"{name}.csv").read_text())) for name in ("before", "after", "resumed"))
    assert 500 < before < after < resumed and Path("after.err").read_text() == ""
