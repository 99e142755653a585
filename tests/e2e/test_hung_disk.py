"""A collector whose writes hang, by workloads/hung_disk.c."""
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from support import CLOCK, PATIENCE, build, burner, counts, most_of, run, start, wait_until


@pytest.fixture
def hanging(live, work):
    """The environment of a collector whose writes hang while the file `hang` exists."""
    library = build("hung_disk.c", "hung_disk.so", "-shared", "-fPIC")
    yield {**os.environ, "LD_PRELOAD": str(work / library), "HANG_WHILE": str(work / "hang"), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    Path("hang").unlink(missing_ok=True)


def status():
    return run("opcontrol", "--status").stdout


def hang_disk():
    Path("hang").touch()
    wait_until(Path("hang.met").exists)


def unstored_samples(text):
    found = re.search(r"(\d+) samples were not stored", text)
    return int(found[1]) if found else 0


def test_a_stall_is_shown_and_a_steady_load_loses_nothing(daemon, hanging):
    app = burner("work")
    run("opcontrol", "--start", "--flush-interval=0.1", "--use-kallsyms=n", f"--image={app}", env=hanging)
    Path("hang").touch()
    run(app)
    wait_until(lambda: "Write stalled: " in status())
    for _ in range(20):  # requests do not pile up
        os.kill(daemon(), signal.SIGUSR1)
        status()
    assert "has been waiting for" in run("opcontrol", "--dump", status=1).stderr
    run(app)

    Path("hang").unlink()
    wait_until(lambda: "Write stalled: " not in status())
    run("opcontrol", "--dump")
    assert counts()["work"] > most_of(0.6) and unstored_samples(run("opreport").stderr) == 0


def test_new_stacks_are_counted_as_lost_instead_of_filling_memory(daemon, hanging):
    load = start(build("new_stacks.c", "load", "-O0"))
    try:
        run("opcontrol", "--start", "--event=cpu-clock:250000:0:0:1", "--use-kallsyms=n", f"--pid={load.pid}", "--callgraph=128", "--unwind=fp",
            "--flush-interval=0.1", env=hanging)
        hang_disk()
        wait_until(lambda: unstored_samples(status()) > 0)
    finally:
        load.kill()
        load.wait()
    lost = unstored_samples(status())
    Path("hang").unlink()
    run("opcontrol", "--shutdown")
    report = run("opreport")
    assert unstored_samples(report.stderr) >= lost and "stalled" in report.stderr and "load" in report.stdout


def test_a_shutdown_gives_up_a_stalled_disk_when_urged(daemon, hanging):
    run("opcontrol", "--start", "--use-kallsyms=n", "--image=/nothing", env=hanging)
    pid = daemon()
    Path("hang").touch()
    shutdown = start("opcontrol", "--shutdown", stderr=subprocess.PIPE, text=True)
    wait_until(lambda: "Write stalled: " in status())
    os.kill(pid, signal.SIGTERM)
    assert "the last samples are lost" in shutdown.communicate(timeout=PATIENCE)[1] and shutdown.returncode == 1
    assert status().startswith("Daemon not running")
    run("opcontrol", "--start")


def test_operf_gives_up_a_stalled_disk_at_ctrl_c(hanging):
    operf = start("operf", "-e", f"{CLOCK}:0:0:1", "touch", "hang", env=hanging, stderr=subprocess.PIPE, text=True)

    def has_given_up():
        operf.send_signal(signal.SIGINT)
        return operf.poll() is not None

    try:
        wait_until(Path("hang.met").exists)
        wait_until(has_given_up)
    finally:
        operf.kill()
    assert operf.returncode == 1 and "the last samples are lost" in operf.communicate()[1]


def test_a_log_that_blocks_holds_up_no_samples(live):
    read_end, write_end = os.pipe()
    os.set_blocking(write_end, False)
    with pytest.raises(BlockingIOError):
        while True:
            os.write(write_end, b"\n" * 4096)
    os.set_blocking(write_end, True)
    app = burner("work")
    control = ["opcontrol", "--session-dir=oprofile_data"]
    collector = start("oprofiled", "--foreground", control[1], f"--events={CLOCK}", "--use-kallsyms=n", f"--image={app}", stderr=write_end)
    os.close(write_end)
    try:
        wait_until(lambda: run(*control, "--status", status=None).stdout.startswith("Daemon running"))
        run(app)
        run(*control, "--shutdown")
        assert counts()["work"] > most_of(0.3)
    finally:
        collector.kill()
        collector.wait()
        os.close(read_end)
