"""A file system that does not answer costs the names of the programs on it, and nothing else."""
import os
import shutil
from pathlib import Path

import pytest
from hanging_fs import HangingFs
from support import build, burner, counts, counts_so_far, lost_samples, most_of, own_programs, profile, require, run, start, wait_until

pytestmark = pytest.mark.usefixtures("live")
NOBODY_ID = 65534


def mounted(owner=0):
    """./mnt/remote is a program on a file system that can hang, and ./local is one that is not."""
    require(os.path.exists("/dev/fuse"), "this machine has no FUSE")
    os.mkdir("real")
    burner("on_remote_disk", "real/remote")
    burner("on_local_disk", "local")
    return HangingFs("real", "mnt", owner)


def samples_in(image):
    return counts(by="image")[os.path.basename(image)]


def test_a_program_on_a_file_system_that_answers_has_its_names():
    with mounted():
        profile("mnt/remote")
    assert counts()["on_remote_disk"] > most_of(0.3)


@pytest.mark.parametrize("calls", [(), ("getattr",), ("statfs",), ("read",)], ids=lambda calls: "".join(calls) or "all")
def test_a_hang_costs_only_the_names_of_its_programs(calls):
    with mounted() as fs:
        fs.hang(*calls)
        profile("sh", "-c", "mnt/remote; ./local")
        assert fs.unanswered() > 0
    assert counts()["on_local_disk"] > most_of(0.3) and lost_samples() == 0
    assert samples_in("mnt/remote") > most_of(0.3)
    assert "its file system did not answer" in run("opreport", "-l").stderr


def test_the_daemon_goes_on_while_even_closing_a_file_hangs(daemon):
    with mounted() as fs:
        fs.hang("flush")
        run("opcontrol", "--start")
        run("sh", "-c", "mnt/remote; ./local")
        run("opcontrol", "--dump")
        assert fs.unanswered() > 0 and counts(own_programs())["on_local_disk"] > most_of(0.3)


def test_names_come_back_when_the_file_system_does(daemon):
    with mounted() as fs:
        build("KEEP void endless(void) { BURN(600); }\nint main(void) { endless(); }", "real/endless")
        fs.hang()
        run("opcontrol", "--start")
        with start("mnt/endless") as program:
            try:
                wait_until(fs.unanswered)
                fs.resume()
                wait_until(lambda: run("opcontrol", "--dump") and counts_so_far(own_programs())["endless"] > 0)
            finally:
                program.kill()


def test_many_programs_on_a_hung_file_system_take_only_a_few_threads(daemon):
    with mounted() as fs:
        burner("brief", "real/brief0", seconds=0.005)
        for number in range(1, 100):
            shutil.copy("real/brief0", f"real/brief{number}")
        fs.hang()
        run("opcontrol", "--start")
        run("sh", "-c", "for program in $(seq 0 99); do mnt/brief$program; done; ./local")
        run("opcontrol", "--dump")
        assert 0 < fs.unanswered() <= 8 and len(list(Path(f"/proc/{daemon()}/task").iterdir())) <= 16
        assert counts(own_programs())["on_local_disk"] > most_of(0.3)


@pytest.mark.parametrize("flags", [[], ["-g"]], ids=["flat", "stacks"])
def test_another_users_fuse_mount_is_never_asked(flags):
    with mounted(owner=NOBODY_ID) as fs:
        fs.hang()
        profile(*flags, "mnt/remote")
        assert fs.unanswered() == 0
    assert samples_in("mnt/remote") > most_of(0.3)
    assert "another user's FUSE mount" in run("opreport", "-l").stderr
