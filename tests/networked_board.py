"""An emulated board that is reached through ssh, for tests and benchmarks."""
import contextlib
import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

TOP = Path(__file__).resolve().parent.parent


class DiskTotals(NamedTuple):
    kilobytes: int
    flushes: int  # of the device's cache; ext4 needs up to two for one sync call

    def since(self, earlier: "DiskTotals") -> "DiskTotals":
        return DiskTotals(self.kilobytes - earlier.kilobytes, self.flushes - earlier.flushes)


class Board:
    def __init__(self, folder: Path):
        self.folder = folder
        # All commands share one connection, since each new one takes the board a second.
        self.ssh = ["ssh", "-F", str(folder / "config"), "-o", "ControlMaster=auto", "-o", "ControlPersist=yes",
                    "-o", f"ControlPath={folder}/c", "board"]

    def sh(self, script: str, data: bytes = b"") -> str:
        done = subprocess.run([*self.ssh, f"set -e; PATH=$PATH:/tmp/bin; {script}"], input=data, capture_output=True, timeout=900)
        assert done.returncode == 0, f"{script}: {done.stdout!r} {done.stderr!r}"
        return done.stdout.decode(errors="surrogateescape")

    def install(self, *programs: Path) -> None:
        for program in programs:
            self.sh(f"mkdir -p /tmp/bin; cat > /tmp/bin/{program.name}; chmod +x /tmp/bin/{program.name}", program.read_bytes())

    def fetch(self, path: str, copy: Path) -> None:
        copy.write_bytes(self.sh(f"cat {path}").encode(errors="surrogateescape"))

    def disk_totals(self) -> DiskTotals:
        """The fields are those of the kernel's Documentation/block/stat.rst."""
        sectors_written, flush_requests = 6, 15
        fields = self.sh("cat /sys/block/vda/stat").split()
        return DiskTotals(int(fields[sectors_written]) // 2, int(fields[flush_requests]))

    def wake_ups(self, pid: str) -> int:
        """How often the threads of a process have gone to sleep."""
        return sum(map(int, self.sh(f"sed -n 's/^voluntary_ctxt_switches://p' /proc/{pid}/task/*/status").split()))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextlib.contextmanager
def networked_board(arch: str, folder: Path) -> Iterator[Board]:
    console = folder / "console"
    with console.open("w") as output:
        machine = subprocess.Popen([TOP / "tests/board/run-networked", arch, folder, str(free_port())], stdout=output,
                                   stderr=subprocess.STDOUT, start_new_session=True)
    try:
        while "The board is up" not in console.read_text(errors="replace"):
            assert machine.poll() is None, console.read_text(errors="replace")
            time.sleep(0.1)
        board = Board(folder)
        subprocess.run([*board.ssh, "true"], check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        yield board
    finally:
        os.killpg(machine.pid, signal.SIGTERM)  # the shared connection ends with the board
        machine.wait()
