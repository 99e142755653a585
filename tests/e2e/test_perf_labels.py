"""The labels of imported samples."""
import re
from collections import Counter

import pytest
from laid_perf import Recording
from support import build, burner, counts, refused, run, sh

RENAMING = """#include <pthread.h>
#include <sys/prctl.h>
static void work_as(const char* name) { prctl(PR_SET_NAME, name); BURN(0.05); }
static void* worker(void* unused) { BURN(0.05); work_as("reader"); work_as("writer"); return unused; }
int main(void) {
    pthread_t thread;
    work_as("starter");
    pthread_create(&thread, 0, worker, 0);
    work_as("waiter");
    return pthread_join(thread, 0);
}
"""


def test_threads_and_the_host_are_named_as_perf_names_them(live):
    sh(f"perf record -q --no-bpf-event -o perf.data -N -e cpu-clock:u -c 1000000 {build(RENAMING)}")
    run("opimport", "perf.data")
    perfs_threads = Counter(sh("perf script -F comm").split())
    assert set(perfs_threads) >= {"starter", "waiter", "reader", "writer"}
    assert counts("--by=thread", by="thread") == perfs_threads
    perfs_host = re.findall(r"^# hostname : (.*)$", sh("perf script --header-only"), re.M)[0]
    assert counts("--by=host", by="host") == {perfs_host: perfs_threads.total()}


def test_recorded_cgroups_become_labels(live):
    sh(f"perf record -q --no-bpf-event -o perf.data -N -e cpu-clock:u --all-cgroups {burner('hot', seconds=0.05)}")
    assert "cgroup" not in run("opimport", "perf.data").stderr
    perfs_report = sh("perf report --stdio -q -F sample,cgroup")
    perfs_cgroups = {path: int(samples) for samples, path in re.findall(r"^ *(\d+) +(/\S*)", perfs_report, re.M)}
    assert counts("--by=cgroup", by="cgroup") == perfs_cgroups


def laid(samples):
    recording = Recording()
    for when in range(samples):
        recording.sample(0x1000, when + 1)
    return recording.save()


def test_given_labels_and_the_recordings_own_host():
    run("opimport", "--session-dir=old", "--label=firmware=1.0", "--label", "site=north pole", laid(2))
    run("opimport", "--session-dir=new", "--label=Firmware=2.0", laid(3))
    both = "archive:old,new"
    assert counts(both, "--by=firmware", by="firmware") == {"1.0": 2, "2.0": 3}
    assert counts(both, "label:site=north*", by="image").total() == 2
    assert counts(both, "--by=host", by="host") == {"elsewhere": 5}


@pytest.mark.parametrize("label", ["firmware", "=1.0", "thread=mine"])
def test_a_bad_label_is_refused(label):
    refused("opimport", f"--label={label}", laid(1), status=2, saying=["--label"])
