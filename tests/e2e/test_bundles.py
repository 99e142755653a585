"""oparchive -o FILE.opz, and reports from such a file."""
import io
import os
import shutil
import signal
import subprocess
import tarfile
from pathlib import Path

import pytest
from support import TOP, assert_split, build, counts, profile, refused, run, sh, shared, shares, stacks, start, wait_until

FORMAT_1 = f"--session-dir={TOP}/tests/fixtures/format-1"
WALL = f"--session-dir={TOP}/tests/fixtures/format-2/wall"


@pytest.fixture(autouse=True)
def own_temporary_folder(work, monkeypatch):
    Path("tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(work / "tmp"))


@pytest.fixture
def recorded(live):
    profile("-g", build("split.c"), "0.5")


@pytest.fixture
def case():
    run("oparchive", WALL, "--no-binaries", "-o", "case.opz")
    return Path("case.opz").read_bytes()


def bundle_of(*members, name="made.opz"):
    """Each member is the attributes of a TarInfo. Its content is left out, as a liar would."""
    packed = b""
    for attributes in members:
        info = tarfile.TarInfo()
        for key, value in attributes.items():
            setattr(info, key, value)
        packed += info.tobuf(tarfile.GNU_FORMAT)
    subprocess.run(["zstd", "-qfo", name], input=packed + bytes(1024), check=True)
    return f"archive:{name}"


def test_every_report_reads_a_bundle_with_binaries_and_sources(live):
    Path("src").mkdir()
    shutil.copy(TOP / "tests/workloads/split.c", "src")
    profile("-g", build(Path("src/split.c").read_text(), "src/app"), "0.5")
    reports = [["opreport", "-l"], ["opreport", "--format=folded"], ["opreport", "-d", "app"], ["opreport", "--by=thread"]]
    before = [run(*words).stdout for words in reports]
    run("oparchive", "--sources", "-x", "-o", "out/Case.OPZ")
    sh("rm -r src oprofile_data")

    assert [run(*words, "archive:out/Case.OPZ").stdout for words in reports] == before
    assert "BURN(seconds); /* the hottest line */" in run("opannotate", "--source", "archive:out/Case.OPZ").stdout
    assert "<half>:" in run("opannotate", "--assembly", "app", "archive:out/Case.OPZ").stdout
    assert "<title>" in run("opreport", "--format=html", "archive:out/Case.OPZ").stdout
    run("opgprof", "app", "archive:out/Case.OPZ")
    run("opreport", "--compare=cost", "--fail-above=0", "{", "archive:out/Case.OPZ", "}", "{", "archive:out/Case.OPZ", "}")
    run("oparchive", "archive:out/Case.OPZ", "-x", "-o", "again")
    assert_split(shares("archive:again", "app"), within=5)
    assert os.listdir("tmp") == []


def test_without_binaries_it_is_small_and_they_are_found_by_build_id(recorded):
    before = stacks()
    run("oparchive", "--no-binaries", "-o", "case.opz")
    assert Path("case.opz").stat().st_size < 8000
    assert all(name.startswith("var/lib/oprofile/samples/current/") for name in run("tar", "-tf", "case.opz").stdout.split())
    sh("install -D app store/2.1/firmware.elf; echo text > store/notes; rm -r app oprofile_data")
    assert "half" not in counts("archive:case.opz")
    assert stacks("archive:case.opz", "--image-path=store") == before


def test_since_and_until_cut_it(live):
    profile("--flush-interval=0.1", build("split.c"), "0.8")
    written = Path("oprofile_data/samples/current/manifest").stat().st_mtime
    cut = [f"--since=@{written - 0.5}", f"--until=@{written - 0.3}"]
    run("oparchive", *cut, "-o", "part.opz")
    assert counts("archive:part.opz") == counts(*cut)
    assert counts("archive:part.opz").total() < counts().total()
    refused("oparchive", "--no-binaries", "--until=1d", "-o", "part.opz", saying=["no samples from that time"])
    assert counts("archive:part.opz") == counts(*cut), "a failure leaves the old file"
    assert not list(Path().glob(".opz*"))


def test_sessions_of_format_1_and_several_at_once():
    run("oparchive", FORMAT_1, "--no-binaries", "session:*", "-o", "old.opz")
    for name in os.listdir(TOP / "tests/fixtures/format-1/samples"):
        assert run("opreport", "archive:old.opz", f"session:{name}").stdout == run("opreport", FORMAT_1, f"session:{name}").stdout


def test_a_session_of_oprofile():
    session = next(shared("oprofile-sessions").glob("**/samples/current")).parent.parent
    run("oparchive", f"--session-dir={session}", "--no-binaries", "-o", "old.opz")
    assert run("opreport", "archive:old.opz").stdout == run("opreport", f"--session-dir={session}").stdout


def test_it_works_while_the_daemon_merges_and_keeps_its_session_private(daemon):
    run("opcontrol", "--flush-interval=0.01", "--max-size=300K", "--callgraph=8", "--start")
    with start(build("split.c"), "1.5") as job:
        while job.poll() is None:
            if run("oparchive", "--no-binaries", "-o", "live.opz", status=None).returncode == 0:
                assert "damaged" not in run("opreport", "archive:live.opz").stderr
    run("opcontrol", "--stop")
    run("oparchive", "--no-binaries", "-o", "live.opz")
    assert counts("archive:live.opz", by="image") == counts(by="image")
    assert Path("live.opz").stat().st_mode & 0o777 == 0o600


def test_tar_gives_an_archive_and_takes_one_back(case):
    sh("mkdir tree; tar -xf case.opz -C tree; tar --zstd -C tree -cf other.tar.zst .")
    assert stacks("archive:tree") == stacks("archive:other.tar.zst") == stacks("archive:case.opz")


def test_damage_anywhere_is_an_error(case):
    for length in (0, 3, 20, len(case) // 2, len(case) - 1):
        Path("cut.opz").write_bytes(case[:length])
        refused("opreport", "archive:cut.opz", saying=["cut.opz", "is not a bundle" if length < 4 else "cut short"])
    for place in range(20, len(case), len(case) // 12):
        Path("bad.opz").write_bytes(case[:place] + bytes([case[place] ^ 0x10]) + case[place + 1:])
        refused("opreport", "archive:bad.opz", saying=["bad.opz", "is damaged"])
    refused("opreport", "archive:missing.opz", saying=["missing.opz", "No such file"])
    refused("opreport", bundle_of({"name": "notes.txt"}), saying=["made.opz is not an archive"])
    assert os.listdir("tmp") == []


@pytest.mark.parametrize("members, cause", [
    ([{"name": "../../../escaped"}], "lies outside"),
    ([{"name": "{work}/escaped"}], "lies outside"),
    ([{"name": "link", "type": tarfile.SYMTYPE, "linkname": "{work}"}, {"name": "link/escaped"}], "a link"),
    ([{"name": "link", "type": tarfile.LNKTYPE, "linkname": "{work}/kept"}], "a link"),
    ([{"name": "pipe", "type": tarfile.FIFOTYPE}], "special file"),
    ([{"name": "a/" * 200 + "\x1b[2J"}], "too long a path"),
    ([{"name": "huge", "size": 1 << 40}], "limit of 64 MB"),
    ([{"name": "a/" * 90 + str(number)} for number in range(300)], "limit of 64 MB"),
])
def test_a_hostile_bundle_is_refused(work, members, cause):
    Path("kept").write_text("mine")
    members = [{key: value.format(work=work) if isinstance(value, str) else value for key, value in one.items()} for one in members]
    refused("opreport", bundle_of(*members), saying=["made.opz", cause])
    assert sorted(os.listdir()) == ["kept", "made.opz", "tmp"] and os.listdir("tmp") == []
    assert Path("kept").read_text() == "mine"


def test_padding_counts_against_the_limit_too():
    packed = io.BytesIO()
    tarfile.open(fileobj=packed, mode="w").close()
    subprocess.run(["zstd", "-qo", "bomb.opz"], input=packed.getvalue() + bytes(100 << 20), check=True)
    refused("opreport", "archive:bomb.opz", saying=["limit of 64 MB"])


def test_a_killed_report_leaves_nothing_unpacked(case):
    os.mkfifo("nobody-reads")
    with start("opreport", "archive:case.opz", "--format=html", "-o", "nobody-reads", start_new_session=True) as report:
        wait_until(lambda: list(Path("tmp").glob("**/manifest")))
        os.killpg(report.pid, signal.SIGKILL)
    wait_until(lambda: os.listdir("tmp") == [])


def test_a_folder_can_do_without_binaries_too():
    run("oparchive", WALL, "--no-binaries", "-o", "tree")
    assert os.listdir("tree") == ["var"]
    refused("oparchive", WALL, "--no-binaries", "--sources", "-o", "x.opz", status=2, saying=["--sources needs the binaries"])
