"""Commands that are called with empty variables, closed descriptors, or several at once."""
import os
import signal
import subprocess
from pathlib import Path

import pytest
from support import BIN, PATIENCE, refused, run, start, wait_until


@pytest.mark.parametrize("words", [
    "operf --session-dir= true", "oprofiled --session-dir=", "opcontrol --session-dir= --reset", "opimport --session-dir= perf.data",
    "opreport --session-dir=", "opannotate --session-dir= -s", "oparchive --session-dir= -o out", "opgprof --session-dir= app",
    "operf --vmlinux= true", "oprofiled --vmlinux=", "oprofiled --probe-at=0:", "opimport --root= perf.data", "opimport --kallsyms= perf.data",
    "opreport --output-file=", "opreport --root=", "opannotate --output-dir= -s", "opgprof --output-filename= app", "ocount --output-file= true"])
def test_an_empty_path_is_wrong_usage(words):
    flag = words.split()[1].partition("=")[0]
    refused(*words.split(), status=2, saying=[f"{flag} needs a"])
    assert os.listdir() == []


def test_an_empty_path_as_a_word_of_its_own():
    refused("operf", "-d", "", "true", status=2, saying=["--session-dir needs a value"])
    assert os.listdir() == []


@pytest.mark.parametrize("number", ["4294967295", "4294967296", "0x100000000", "18446744073709551616"])
def test_a_group_number_does_not_wrap(number):
    for words in (["operf", f"--group={number}", "true"], ["opcontrol", f"--group={number}"],
                  ["oprofiled", "--session-dir=data", f"--setting=GROUP={number}"]):
        refused(*words, status=2, saying=["--group", "4294967294"])
    assert os.listdir() == []


def test_the_highest_group_number():
    run("opcontrol", "--group=4294967294")
    assert "Group: 4294967294\n" in run("opcontrol", "--status").stdout


@pytest.mark.parametrize("closing", ["<&- >&- 2>&-", ">&-"])
def test_a_daemon_that_starts_with_closed_descriptors(daemon, closing):
    subprocess.run(f"exec {BIN}/opcontrol --start --use-kallsyms=n {closing}", shell=True, check=True, timeout=PATIENCE)
    log = Path("oprofile_data/samples/oprofiled.log")
    wait_until(lambda: "started" in log.read_text())
    assert all(line.startswith("oprofiled: ") for line in log.read_text().splitlines())
    os.kill(daemon(), signal.SIGTERM)
    wait_until(lambda: not Path("oprofile_data/lock").exists())


def test_output_to_a_closed_descriptor_still_fails():
    refused("sh", "-c", f"{BIN}/opcontrol --status >&-", saying=["standard output"])


def test_settings_that_are_given_at_once_are_all_kept():
    for round_number in range(1, 6):
        labels = [f"key{index}=round{round_number}" for index in range(6)]
        calls = [start("opcontrol", f"--label={label}") for label in labels]
        assert [call.wait(PATIENCE) for call in calls] == [0] * len(calls)
        assert f"Labels: {','.join(labels)}\n" in run("opcontrol", "--status").stdout


def test_a_setting_that_is_given_during_a_start_is_kept(daemon):
    starting = start("opcontrol", "--start")
    wait_until(lambda: Path("oprofile_data").exists())
    run("opcontrol", "--callgraph=7")
    assert starting.wait(PATIENCE) == 0
    run("opcontrol", "--shutdown")
    assert "Call-graph depth: 7\n" in run("opcontrol", "--status").stdout
