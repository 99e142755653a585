"""Whatever JIT files hold, the collector's memory is bounded, and the sampled functions keep their names."""
import re
from pathlib import Path

import pytest
from support import CLOCK, build, counts, most_of, run
from test_jit import in_container

pytestmark = pytest.mark.usefixtures("live")

# early() is compiled first, and runs again only after all the others. Each of those has a name of 3,000 bytes.
NEW_FUNCTIONS = """
function early(n) { let x = 1; for (let i = 0; i < n; i++) x = (x * 31 + i) % 1000003; return x; }
for (let call = 0; call < 3000; call++) early(1000);
const long = "x".repeat(3000);
for (let n = 0; n < 20000; n++) new Function(`return function f${n}${long}(a) { return a + ${n}; }`)()(1);
const start = process.cpuUsage();
while (process.cpuUsage(start).user < 500000) early(1e6);
"""


def peak_mb_of_operf(*words):
    """operf's own, which its job reads when it is done. GNU time would give the job's if that is higher."""
    script = '"$@"; sleep 0.5; grep VmHWM /proc/$PPID/status > peak'
    flags = [word for word in words if word == "-g"]
    run("operf", "-e", CLOCK, "--flush-interval=0.3", *flags, "sh", "-ec", script, "sh", *words[len(flags):])
    return int(re.search(r"\d+", Path("peak").read_text())[0]) / 1024


def growth_mb(*words):
    """Over a job that does nothing, since the rings grow with the number of CPUs."""
    flags = [word for word in words if word == "-g"]
    idle = peak_mb_of_operf(*flags, "true")
    return peak_mb_of_operf(*words) - idle


def test_line_tables_that_repeat_a_long_file_name():
    assert growth_mb(build("jit_flood.c"), "lines") < 30  # a copy of the name for each line would take 260 MB
    assert counts()["hot"] > most_of(0.4)


@pytest.mark.parametrize("flags, node_flags", [([], "--perf-basic-prof"), (["-g"], "--perf-prof --interpreted-frames-native-stack")])
def test_node_makes_new_functions_in_a_loop(flags, node_flags):
    Path("new.js").write_text(NEW_FUNCTIONS)
    assert growth_mb(*flags, *in_container(f"cp new.js /tmp; cd /tmp; node {node_flags} new.js")) < 30
    assert sum(count for name, count in counts().items() if "early" in name) > 200


def test_many_processes_share_one_bound():
    build("jit_flood.c")
    # Each stays within the bound for one process, and together they would take 130 MB.
    assert growth_mb(*in_container("./app maps 60 16000")) < 60
    assert counts()["hot"] > most_of(60 * 0.02)
