"""oppush --pyroscope, against a mock.

The mock enforces what Pyroscope's source of August 2026 does with the default limits: pkg/ingester/pyroscope/ingest_handler.go,
api/model/labelset, and pkg/validation. No real server has been run.
"""
import gzip
import re
import time
from collections import Counter, defaultdict

import pytest
from fleet_servers import serving
from fleet_support import BINARIES, FIXTURES, lay
from golden.decode import varints
from support import build, rows, run, stacks


def fields_of(message):
    """pprof has only varints and counted bytes."""
    fields, rest = defaultdict(list), iter(message)
    for key in varints(rest):
        number = next(varints(rest))
        fields[key >> 3].append(bytes(next(rest) for _ in range(number)) if key & 7 == 2 else number)
    return fields


class Pyroscope:
    def __init__(self, oldest=3600):
        self.oldest, self.outages = oldest, 0
        self.samples = []  # each has its service, types, labels, frames and values

    def answer(self, request):
        if self.outages:
            self.outages -= 1
            return 422, b'{"code":"unknown","message":"pushing IngestInput-pprof failed: no ingester"}'
        try:
            self.samples += self.take(request)
            return 200, b""
        except AssertionError as refusal:
            return 422, str(refusal).encode()

    def take(self, request):
        given = request.parameters
        assert request.path.startswith("/ingest?") and given["format"] == "pprof" and re.fullmatch(r"[\w./-]+", given["name"], re.A)
        assert given["from"].isdigit() and given["until"].isdigit()
        plain = gzip.decompress(request.body)
        profile = fields_of(plain)
        texts = [text.decode() for text in profile[6]]
        types = [":".join(texts[fields_of(one)[part][0]] for part in (1, 2)) for one in profile[1]]
        assert texts[0] == "" and types and "-" not in "".join(types)
        assert len(plain) <= 4 << 20 and len(profile[2]) <= 16000, "the profile with labels '{}' exceeds the size limit"
        assert -600 < time.time() - profile[9][0] / 1e9 < self.oldest, "profile with labels '{}' is outside of ingestion window"
        functions = {one[1][0]: texts[one[2][0]] for one in map(fields_of, profile[5])}
        locations = {one[1][0]: [functions[fields_of(line)[1][0]] for line in one[4]] for one in map(fields_of, profile[4])}
        assert 0 not in functions and 0 not in locations
        found = []
        for sample in map(fields_of, profile[2]):
            labels = {texts[one[1][0]]: texts[one[2][0]] for one in map(fields_of, sample[3])}
            assert len(labels) <= 26 and all(re.fullmatch(r"[A-Za-z_]\w*", key, re.A) and len(labels[key].encode()) <= 2048 for key in labels)
            values = list(varints(sample[2][0]))
            assert len(values) == len(types)
            frames = [name for location in varints(sample[1][0]) for name in locations[location]]
            found.append({"service": given["name"], "types": types, "labels": labels, "frames": frames[::-1], "values": values})
        return found


@pytest.fixture
def mock():
    server = Pyroscope()
    with serving(server.answer) as port:
        server.flag = f"--pyroscope=http://127.0.0.1:{port}"
        yield server


def test_named_stacks_arrive_once(mock):
    session = lay("a", "service_name=my shop{x=1}", "build-type=a,b}", start=int(time.time()) - 60, intervals=3)
    mock.outages = 1
    assert "sent 300 samples" in run("oppush", mock.flag, session, BINARIES).stderr
    assert "nothing is new" in run("oppush", mock.flag, session).stderr
    arrived = Counter()
    for sample in mock.samples:
        arrived[";".join([sample["labels"]["process"], *sample["frames"]])] += sample["values"][0]
    assert arrived == stacks("--inline", BINARIES, "archive:a")
    first = mock.samples[0]
    assert (first["service"], first["types"]) == ("my_shop_x_1_", ["samples:count", "cpu:nanoseconds"])
    assert first["labels"].items() >= {"host": "device-1", "build_type": "a,b}"}.items() and "thread" not in first["labels"]


def test_each_event_is_a_type_of_its_own(mock):
    mock.oldest = float("inf")
    run("oppush", mock.flag, f"--session-dir={FIXTURES}/format-2/wall")
    sums = Counter()
    for sample in mock.samples:
        sums[sample["types"][1]] += sample["values"][1]
    assert sums == {name: sum(int(row["value"]) for row in rows(f"archive:{FIXTURES}/format-2/wall", f"event:{event}"))
                    for name, event in {"cpu:nanoseconds": "cpu-clock", "off_cpu:nanoseconds": "off-cpu"}.items()}


def test_a_profile_with_many_stacks_is_split(mock, live):
    calls = "".join(f"KEEP void f{n}(int x) {{ if (x < 2) {{ getppid(); return; }} (x & 1 ? f0 : f1)(x / 2); __asm__ volatile(\"\"); }}\n"
                    for n in range(2))
    source = f"#include <unistd.h>\nvoid f0(int), f1(int);\n{calls}int main(void) {{ for (int x = 0; x < 17000; ++x) f0(x); }}"
    run("operf", "-g", "--unwind=fp", "-e", "syscalls:sys_enter_getppid", "--buffer-size=4000", build(source, "app", "-O0"))
    run("oppush", mock.flag)
    assert sum(sample["values"][0] for sample in mock.samples) == stacks().total() > 16000


def test_what_it_can_never_take_is_told_and_passed_over(mock):
    now = int(time.time())
    session = lay("a", start=now - 7200, seconds=3500, intervals=3)
    done = run("oppush", mock.flag, session, status=1)
    assert done.stderr.count("outside of ingestion window") == 1 and "sent 100 samples" in done.stderr
    run("oppush", mock.flag, session)
    run("rm", "-r", "a")
    lay("a", start=now - 60, first=2, merged=2)
    assert "merged them with some" in run("oppush", mock.flag, session, status=1).stderr
    assert sum(sample["values"][0] for sample in mock.samples) == 100


def test_a_wrong_password_is_not_tried_again():
    with serving(lambda request: (401, b"invalid credentials")) as port:
        assert "401" in run("oppush", f"--pyroscope=http://user@127.0.0.1:{port}", "--retries=1000", lay("a"), status=1).stderr
