"""V8's tiers of one function, in two real runs."""
from pathlib import Path

import pytest
from support import profile, rows, run

pytestmark = pytest.mark.usefixtures("live")
SCRIPT = """function churn(n) { let x = 1; for (let i = 0; i < n; i++) x = (x * 31 + i) % 1000003; return x; }
const start = process.cpuUsage();
while (process.cpuUsage(start).user < 300000) churn(1e5);
"""
CHURN = ["-i", "JS:*churn *"]


def test_two_runs_in_other_tiers_pair_up():
    Path("app.js").write_text(SCRIPT)
    profile("node", "--perf-prof", "--no-opt", "--always-sparkplug", "app.js")
    assert rows("-l", *CHURN)[0]["symbol"].startswith("JS:^churn ")
    Path("app.js").write_text("// This line moves the function.\n" + SCRIPT)
    profile("node", "--perf-prof", "app.js")

    apart = rows("-l", *CHURN)
    [merged] = rows("-l", "--merge=tiers", *CHURN)
    assert merged["symbol"] == f"JS:churn {Path.cwd()}/app.js:2:15"
    assert int(merged["samples"]) == sum(int(row["samples"]) for row in apart)
    for name in ("text", "xml", "json", "folded"):
        assert run("opreport", "-l", "--merge=tiers", f"--format={name}", *CHURN).stdout.count("JS:churn /") == 1, name

    [paired] = rows("-l", "--fail-above=0", *CHURN, "{", "session:previous", "}", "{", "}")
    assert paired["symbol"] == merged["symbol"]
