"""Flags, layouts, manual pages and the package."""
import json
import re
import subprocess
import xml.etree.ElementTree as xml
from pathlib import Path

import pytest
from support import BIN, CLOCK, PATIENCE, TOP, assert_split, build, parse_csv, profile, refused, run, sh, shares, start

COMMANDS = ["opcontrol", "oprofiled", "operf", "ocount", "ophelp", "opreport", "opannotate", "oparchive", "opgprof", "opimport", "oppush", "opfleet"]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_flag_is_in_the_manual_page(name):
    flags = set(re.findall(r"^ +(?:-., )?(--[a-z0-9-]+)", run(name, "--help").stdout, re.M))
    page = (BIN.parent / f"doc/{name}.1").read_text().replace("\\-", "-")
    assert len(flags) > 5 and flags <= set(re.findall(r"--[a-z0-9-]+", page))
    refused(name, "--no-such-flag", status=2, saying=["--no-such-flag", "--help"])


@pytest.mark.parametrize("words", ["opreport -c -d", "opreport -X -a", "opreport -l -%", "opreport -g", "opreport -l -t 101", "opreport -s size",
                                   "opreport { a } { b }", "opreport -l { a }", "opreport cpus:1", "opreport cpu:3-1", "opreport --format=pdf", "opannotate",
                                   "opannotate -s -b /x", "opannotate -a -o x", "oparchive", "operf", "operf -s -p 1", "ocount -s true", "opcontrol",
                                   "opcontrol --setup", "opcontrol --start --stop", "opcontrol --dump --separate=cpu", "opcontrol --callgraph=99999",
                                   "opcontrol --event=cpu-clock", "opcontrol --use-kallsyms=maybe", "opcontrol --max-size=1", "opcontrol --kernel-range=9,1"])
def test_wrong_usage(words):
    refused(*words.split(), status=2)
    assert not Path(".oprofile").exists()


def test_flags_that_cannot_be_honoured_are_refused_by_name():
    for flag in ("--xen", "--active-domains", "--s390hwsampbufsize"):
        refused("opcontrol", f"{flag}=1", saying=[flag])
    run("opcontrol", "--buffer-size=65536", "--buffer-watershed", "100", "--cpu-buffer-size=8192")
    assert "CPU buffer size: 8192" in run("opcontrol", "--status").stdout


def test_report_flags(live):
    profile(build("split.c"), 0.5)

    def table(*words):
        return [line.split() for line in run("opreport", "-l", "-n", "-x", "-t", "5", *words).stdout.splitlines()]

    assert [row[-1] for row in table()] == ["half", "three_tenths", "fifth"] == [row[-1] for row in table("-r")][::-1]
    assert [row[-1] for row in table("-s", "symbol")] == ["fifth", "half", "three_tenths"]
    assert int(table("-a")[1][1]) == int(table()[0][0]) + int(table()[1][0])
    assert re.search(rf"0*{table('-w')[0][0]} T half", run("nm", "app").stdout)
    assert table("-g", "-f")[0][2].startswith(f"{TOP}/tests/workloads/split.c:")
    assert sum(int(row[1]) for row in table("-d", "-i", "half")[1:]) == int(table()[0][0])
    run("opreport", "-l", "--format=json", "-o", "out.json")
    assert [row["samples"] for row in json.loads(Path("out.json").read_text())["rows"]] == [int(row["samples"]) for row in parse_csv(run("opreport", "-l", "--format=csv").stdout)]
    refused("opreport", "--session-dir=oprofile_data", "-o", "/dev/full", saying=["No space"])


def test_the_package_does_the_main_job(live, work):
    run("cpack", "--config", BIN.parent / "CPackConfig.cmake", "-B", work)
    sh("dpkg-deb -x opsuite_*.deb root")
    assert all(name in sh("dpkg-deb -f opsuite_*.deb Depends") for name in ("libdw1", "libpfm4", "libseccomp2"))
    unit = Path("root/usr/lib/systemd/system/oprofiled.service").read_text()
    assert round(1e9 / int(re.search(r"cpu-clock:(\d+)", unit)[1])) == 97
    assert all(list(Path("root/usr/share/man/man1").glob(f"{name}.1*")) for name in [*COMMANDS, "opbrowse"])
    assert Path("root/usr/bin/opbrowse").exists()
    app = build("split.c")
    text = sh(f"""PATH={work}/root/usr/bin:$PATH; opcontrol --session-dir=oprofile_data --event={CLOCK} --start; {app}; opcontrol --shutdown
        opannotate --source {app}
        bash -c '. root/usr/share/bash-completion/completions/opreport; COMP_WORDS=(opreport --sign); COMP_CWORD=1; _opsuite opreport; echo $COMPREPLY'""")
    assert "the hottest line" in text and text.endswith("--significant\n")
    assert_split(shares(app, "-x"))

    exec_start = re.search("ExecStart=(/usr/bin/oprofiled .*)", unit)[1]
    service = start("sh", "-c", f"exec {work}/root{exec_start} --session-dir=service", stderr=subprocess.PIPE)
    assert any(b"started" in line for line in service.stderr)
    service.terminate()
    assert service.wait(PATIENCE) == 0


def test_flags_of_the_other_report_tools(live):
    profile(build("split.c"), 0.3)
    details = [[line.split() for line in run("opreport", "-d", "-n", "-x", *flags).stdout.splitlines() if line.startswith(" ")] for flags in ([], ["-%"])]
    assert sum(float(row[2]) for row in details[0]) > 299 and sum(float(row[2]) for row in details[1]) == pytest.approx(100, abs=0.1)
    listings = [run("opannotate", "-a", "-i", "half", *flags).stdout for flags in ([], ["--objdump-params=-Mintel"])]
    assert "%r" in listings[0] and "%r" not in listings[1] and "rsp" in listings[1]
    listed = run("oparchive", "-l").stdout.splitlines()
    assert str(Path("app").absolute()) in listed and all(Path(path).exists() for path in listed)


def test_ophelp(live):
    assert run("ophelp", "-e", "cpu-clock:1000000", "page-faults:100").stdout == "0 1\n"
    assert (run("ophelp", "page_faults").stdout, run("ophelp", "-u", "cpu-clock").stdout) == ("2\n", "0\n")
    assert "cpu-clock" in {event.get("event_name") for event in xml.fromstring(run("ophelp", "-X").stdout).iter("event")}
    assert "BR_INST_RETIRED" in run("ophelp", "-c", "skl").stdout
    refused("ophelp", "-e", "no-such-event:1000", saying=["no-such-event"])
