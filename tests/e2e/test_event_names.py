"""Every name and number that ophelp or perf lists is understood."""
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import burner, command, refused, require, run


def test_perfs_cache_events_have_perfs_codes():
    loads, stores, prefetches = ["loads", "load-misses"], ["stores", "store-misses"], ["prefetches", "prefetch-misses"]
    every = loads + stores + prefetches
    caches = {"L1-dcache": every, "L1-icache": loads + prefetches, "LLC": every, "dTLB": every, "iTLB": loads, "branch": loads, "node": every}
    names = [f"{cache}-{access}" for cache, accesses in caches.items() for access in accesses]
    attrs = run("perf", "stat", "-vv", *(f"--event={name}" for name in names), "true", status=None).stderr.split("perf_event_attr:")[1:]
    theirs = dict.fromkeys(int((re.search(r"config +(0x\w+)", attr) or [0, "0"])[1], 16) for attr in attrs)
    assert [int(run("ophelp", name).stdout) for name in names] == list(theirs)


@pytest.mark.parametrize("cpu, events", [("skl", "CYCLE_ACTIVITY|FP_ARITH|L2_RQSTS|UOPS_RETIRED|OFFCORE_RESPONSE_0"), ("icl", "BR_MISP_RETIRED|L2_RQSTS")])
def test_a_masks_number_means_the_same_as_its_name(cpu, events):
    require(os.uname().machine == "x86_64", "libpfm4 has only its own architecture's PMUs")
    listing = run("ophelp", "-c", cpu).stdout
    masks = [(event, number, name) for event, body in re.findall(rf"^({events}): (.*?)(?=^\S|\Z)", listing, re.M | re.S)
             for number, name in re.findall(r"^\t(0x\w+): \(name=(\S+)\)", body, re.M)]

    def encoding(event, mask):
        return [run("ophelp", *flag, f"{event}:100000:{mask}", env={"LIBPFM_FORCE_PMU": cpu}).stdout for flag in ([], ["-E"])]

    with ThreadPoolExecutor(2) as pool:
        differing = [mask for mask, same in zip(masks, pool.map(lambda m: encoding(m[0], m[1]) == encoding(m[0], m[2]), masks)) if not same]
    assert len(masks) > 10 and differing == []


@pytest.mark.parametrize("spec, cause", [("CYCLE_ACTIVITY:100000:NOSUCH", "has no unit mask NOSUCH"), ("CYCLE_ACTIVITY:100000:0x99999", "has no unit mask"),
                                         ("CYCLE_ACTIVITY:100000", "needs a unit mask"), ("NOSUCH:100000:1", "unknown event"),
                                         ("page-faults:100:pp", "only hardware events")])
def test_a_bad_mask_is_called_a_bad_mask(monkeypatch, spec, cause):
    require(os.uname().machine == "x86_64", "libpfm4 has only its own architecture's PMUs")
    monkeypatch.setenv("LIBPFM_FORCE_PMU", "skl")
    refused("ophelp", spec, saying=[cause])


def test_perfs_way_to_ask_for_user_code_gets_ours():
    refused("operf", "-e", "cpu-clock:u", "true", status=2, saying=["cpu-clock:COUNT:0:0:1"])


def test_an_event_from_sysfs_is_counted_as_perf_counts_it(live):
    if not Path("/sys/bus/event_source/devices/msr/events/tsc").exists():
        pytest.skip("this machine has no msr PMU")
    app = burner("work")
    perf_stat = ["perf", "stat", "-x,", "-e", "msr/tsc/"]
    for name in ("msr/tsc/", "TSC", "msr/event=0x00/"):
        # One perf runs inside what ocount counts, and one around it.
        done = run(*perf_stat, *command("ocount"), "-b", "-e", name, *perf_stat, app)
        inner, outer = map(int, re.findall(r"^(\d+),,msr/tsc/", done.stderr, re.M))
        assert 0 < inner < int(done.stdout.split(",")[1]) < outer
    refused("operf", "-e", "msr/tsc/:100000", "true", saying=["use ocount"])
