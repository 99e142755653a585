"""--preset=field, and opcontrol --snapshot."""
import os
import time
from pathlib import Path

import pytest
from support import CLOCK, burned, burner, counts, counts_so_far, own_programs, refused, run, stacks, wait_until

SESSION = Path("oprofile_data/samples/current")


def files_of_session():
    return {str(path.relative_to(SESSION)): path.stat().st_mtime_ns for path in SESSION.rglob("*") if path.is_file()}


def test_the_preset_gives_defaults_and_yields_to_flags(live):
    def status(*flags):
        run("opcontrol", *flags)
        return run("opcontrol", "--status").stdout

    assert {"Preset: field", "Max size: 16777216", "Write interval: 3600", "History: 300"} <= set(status("--preset= Field").splitlines())
    plain = status("--preset=none")
    assert "Max size: 268435456" in plain and "Preset" not in plain and "Write interval" not in plain
    assert {"Max size: 8388608", "Write interval: 600"} <= set(status("--max-size=8M", "--preset=field", "--write-interval=10m").splitlines())
    Path(".oprofile/daemonrc").write_bytes(b"preset = FIELD\r\n")
    assert "Max size: 16777216" in run("opcontrol", "--status").stdout
    refused("opcontrol", "--preset=lab", status=2, saying=["give field or none"])
    refused("opcontrol", "--history=0", status=2, saying=["--history", "1s to 24h"])


def test_it_writes_only_when_asked_and_then_one_file(daemon):
    run("opcontrol", "--preset=field", "--flush-interval=0.05", "--callgraph=16", "--start")
    at_the_start = files_of_session()
    run(burner("first"))
    run("opcontrol", "--snapshot=early.opz")
    assert files_of_session() == at_the_start
    assert counts("archive:early.opz", own_programs())["first"] == burned(0.3)

    run("opcontrol", "--dump")
    assert counts(own_programs())["first"] == counts("archive:early.opz", own_programs())["first"]
    run(burner("second", "other"))
    run("opcontrol", "--shutdown")
    assert counts(own_programs())["second"] == burned(0.3)
    assert any(stack.endswith("main;second") for stack in stacks(own_programs()))
    assert set(files_of_session()) == {"manifest", "segments/1/intervals"}
    os.remove("other")
    assert "no copies of binaries, to spare the flash" in run("opreport", "-l", own_programs()).stderr


def test_the_status_has_the_settings_of_a_daemon_that_an_init_script_started(daemon):
    run("oprofiled", "--session-dir=oprofile_data", "--preset=field", "--callgraph=8", "--max-size=4M")
    assert {"Preset: field", "Call-graph depth: 8", "Max size: 4194304"} <= set(run("opcontrol", "--status").stdout.splitlines())


def test_reports_and_bundles_say_that_later_samples_are_in_memory(daemon):
    run("opcontrol", "--preset=field", "--start")
    run(burner("work"))
    run("opcontrol", "--dump")
    wait_until(lambda: "opcontrol --dump" in run("opreport").stderr)
    assert "opcontrol --dump" in run("oparchive", "--no-binaries", "-o", "case.opz").stderr
    assert "opcontrol --dump" in run("opreport", "--since=1s", status=1).stderr
    refused("opreport", "case.opz", status=2, saying=["archive:case.opz"])
    run("opcontrol", "--shutdown")
    assert "opcontrol --dump" not in run("opreport").stderr


def test_a_busy_write_interval_is_written_unasked(daemon):
    run("opcontrol", "--preset=field", "--write-interval=1s", "--flush-interval=0.2", "--start")
    run(burner("work"))
    wait_until(lambda: counts_so_far(own_programs())["work"] == burned(0.3))


@pytest.mark.parametrize("flags", [["--preset=field"], []])
def test_a_snapshot_has_the_last_moments_only(daemon, flags):
    run("opcontrol", *flags, "--history=1s", "--flush-interval=0.1", "--start")
    recent = burner("recent", "other", seconds=0.1)
    run(burner("long_ago", seconds=0.1))
    run("opcontrol", "--dump")
    time.sleep(1.2)
    run("opcontrol", "--dump")  # so that no interval reaches from there into the last second
    time.sleep(1.2)
    run(recent)
    run("opcontrol", "--snapshot=crash.opz")
    found = counts("archive:crash.opz")
    assert found["recent"] > 0 and found["long_ago"] == 0
    assert Path("crash.opz").stat().st_mode & 0o777 == 0o600


def test_a_snapshot_says_why_it_cannot_be_taken(daemon):
    refused("opcontrol", "--snapshot=crash.opz", saying=["no daemon is running", "oparchive"])
    run("opcontrol", "--preset=field", "--start")
    refused("opcontrol", "--snapshot=/proc/crash.opz", saying=["/proc/crash.opz", "writable folder"])


def test_the_rate_is_low_unless_an_event_has_a_count(live):
    def period(*flags):
        run("operf", "--preset=field", *flags, burner("work", seconds=0.2))
        return run("opreport").stdout.splitlines()[1].split()[-1]

    assert period() == str(10**9 // 19)
    assert period("-F", "100") == str(10**7)
    assert period("-e", CLOCK) == CLOCK.partition(":")[2]
