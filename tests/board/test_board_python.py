"""What python.sh recorded, read on the host."""
import pytest
from support import run, stacks

pytestmark = [pytest.mark.parametrize("arch", ["arm64"], indirect=True), pytest.mark.usefixtures("results")]
SESSION = "--session-dir=python-session"


def samples_through(chain):
    return sum(count for stack, count in stacks(SESSION).items() if f";{chain};" in f"{stack};")


def test_python_frames_are_in_the_stacks_of_each_thread():
    assert samples_through("<module>;serve;Shop.checkout;spin") > samples_through("<module>;serve;Shop.browse;spin") > 0
    assert samples_through("<module>;threads;produce;spin") > 0
    assert samples_through("Thread.run;in_thread;spin") > 0


def test_the_hot_line_is_found():
    listing = run("opannotate", "--source", SESSION, "--search-dirs=.", "--base-dirs=/host", "-i", "spin").stdout
    counted = {line.partition(":")[2]: int(line.split()[0]) for line in listing.splitlines() if line.lstrip()[:1].isdigit()}
    assert "the hot line" in max(counted, key=counted.get)
