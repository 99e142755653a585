"""What the benchmarks share."""
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent.parent
BIN = TOP / "build/bin"


@dataclass
class Cost:
    cpu: float
    wall: float
    megabytes: float


def measure(*words: object, output: str = os.devnull) -> Cost:
    """Runs a command. GNU time starts it, since a child of this interpreter would inherit its peak memory."""
    started = time.monotonic()
    with open(output, "w") as out:
        child = subprocess.Popen(["/usr/bin/time", "-f", "%M", "-o", "peak", *map(str, words)], stdout=out, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    if status != 0:
        raise SystemExit(f"{words} failed")
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - started, int(Path("peak").read_text()) / 1024)


def shell(script: str) -> str:
    return subprocess.run(["sh", "-ec", script], check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, errors="replace").stdout
