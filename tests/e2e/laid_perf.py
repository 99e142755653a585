"""Recordings laid out by hand, in perf's pipe form, for what this machine's perf or CPU cannot record."""
import struct
import subprocess
from pathlib import Path

IP, TID, TIME, CALLCHAIN, PERIOD, RAW, BRANCHES, IDENTIFIER = 1, 2, 4, 1 << 5, 1 << 8, 1 << 10, 1 << 11, 1 << 16
KERNEL, USER, GUEST = 1, 2, 4
IN_KERNEL, IN_USER, DEFERRED = 2**64 - 128, 2**64 - 512, 2**64 - 640
KERNEL_START = 0xffffffff81000000
PID = 77


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def text(value):
    return value.encode().ljust((len(value.encode()) + 8) // 8 * 8, b"\0")


def counted(value):
    return struct.pack("<I", len(text(value))) + text(value)


class Recording:
    """One event, whose records start with an id, an address, a task and a time."""

    def __init__(self, fields=0, name="cpu-clock", config=0, read_format=0, branch_type=0, cpu="Laid CPU", architecture="x86_64"):
        self.data = b"PERFILE2" + words(16)
        sample_id_all = 1 << 18
        attr = struct.pack("<II", 1, 128) + words(config, 1000000, IDENTIFIER | IP | TID | TIME | fields, read_format, sample_id_all, 0, 0, 0, branch_type)
        self.add(64, attr.ljust(128, b"\0") + words(1))
        self.add(78, words(2, 1) + text(name))
        for feature, value in {3: "elsewhere", 4: "6.6.0", 6: architecture, 8: cpu}.items():
            self.add(80, words(feature) + counted(value))

    def add(self, kind, body, misc=0):
        self.data += struct.pack("<IHH", kind, misc, 8 + len(body)) + body

    def side_band(self, kind, body, time=0, misc=0, pid=0):
        self.add(kind, body + struct.pack("<II", pid, pid) + words(time, 1), misc)

    def mapping(self, name, start, size, offset=0, mode=KERNEL):
        pid = -1 if mode == KERNEL else PID
        self.side_band(1, struct.pack("<ii", pid, pid) + words(start, size, offset) + text(name), misc=mode)

    def program(self, path, start):
        """Maps all of a file, and lists its build-id."""
        notes = subprocess.run(["readelf", "-n", path], check=True, capture_output=True, text=True).stdout
        build_id = bytes.fromhex(notes.partition("Build ID: ")[2].split()[0])
        self.add(67, b"\xff" * 4 + build_id.ljust(24, b"\0") + text(path), USER)
        self.mapping(path, start, Path(path).stat().st_size, mode=USER)

    def kernel(self):
        self.mapping("[kernel.kallsyms]_text", KERNEL_START, 0x100000, KERNEL_START)

    def sample(self, ip, time, rest=b"", mode=USER):
        self.add(9, words(1, ip) + struct.pack("<II", PID, PID) + words(time) + rest, mode)

    def save(self, path="laid.data"):
        Path(path).write_bytes(self.data)
        return path
