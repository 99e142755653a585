"""What the benchmarks share."""
import os
import re
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent.parent
BIN = TOP / "build/bin"
SOURCE = """#include <iostream>
#include <map>
#include <regex>
int main() { std::map<std::string, std::regex> m; m["a"] = std::regex("a+"); std::cout << std::regex_match("aa", m["a"]); }
"""
LOADS = ["g++ -O2 -c load.cpp",
         "/usr/bin/python3 -c 'import json\nfor i in range(20000): json.loads(json.dumps(list(range(99))))'; "
         "dd if=/dev/urandom of=/dev/null bs=1M count=60; for i in $(seq 40); do seq 3000 | sort | grep 7 | wc; done"]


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


def measure_under_load(*words: object) -> Cost:
    """The same, while two CPUs are kept busy."""
    Path("load.cpp").write_text(SOURCE)
    loads = [subprocess.Popen(["taskset", "-c", str(cpu), "sh", "-c", f"while :; do {load}; done"], start_new_session=True,
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for cpu, load in enumerate(LOADS)]
    try:
        return measure(*words)
    finally:
        for load in loads:
            os.killpg(load.pid, signal.SIGKILL)
            load.wait()


def reaches_entry(root: str) -> bool:
    """Whether perf's stack with this outermost function counts as whole. In some runs perf cannot step out of any function
    of libc, so a stack that has come as far as the caller of main is given to it."""
    return bool(re.fullmatch(r"_start|__libc_start\w+|_dl_start_user|(__)?clone3?|ret_from_fork(_asm)?|(common|secondary)_startup_64\w*", root))


def shell(script: str) -> str:
    return subprocess.run(["sh", "-ec", script], check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, errors="replace").stdout
