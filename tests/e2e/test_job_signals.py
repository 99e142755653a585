"""operf and ocount never harm the job: it gets each signal once, and is waited for."""
import os
import pty
import select
import signal
import subprocess
from pathlib import Path

import pytest
from support import CLOCK, build, command, counts, most_of, run, start, wait_until

pytestmark = pytest.mark.usefixtures("live")
TOOLS = {"operf": ["operf", "-e", CLOCK], "ocount": ["ocount", "-e", "task-clock"]}
# It reports each signal, works for a while after a line on stdin, and exits with 40 plus the number of signals.
JOB = """#include <signal.h>
    #include <stdio.h>
    #include <unistd.h>
    static volatile int signals;
    static void note(int number) { signals++; write(1, "signal\\n", 7); }
    KEEP void before(void) { BURN(0.1); }
    KEEP void cleanup(void) { BURN(0.2); }
    int main(int n, char** v) {
        if (n > 1) setpgid(0, 0);
        for (int s = 1; s < 16; s++) if (s != SIGHUP || signal(s, SIG_IGN) != SIG_IGN) signal(s, note);
        before();
        write(1, "ready\\n", 6);
        getchar();
        cleanup();
        return 40 + signals;
    }"""


def start_job(*words):
    tool = start(*words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0, start_new_session=True)
    assert tool.stdout.readline() == b"ready\n"
    return tool


def read_until(stream, text):
    while text not in (line := stream.readline()):
        assert line, f"{text} never came"


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_the_job_gets_a_signal_once_and_its_cleanup_is_measured(tool, send, number):
    running = start_job(*TOOLS[tool], build(JOB))
    send(running.pid, number)
    assert running.stdout.readline() == b"signal\n"
    output, _ = running.communicate(b"\n", timeout=60)
    assert running.returncode == 41
    assert counts()["cleanup"] > most_of(0.2) if tool == "operf" else b"task-clock" in output


def test_a_slow_cleanup_is_not_cut_short():
    timeout = start_job("timeout", "--preserve-status", "600", *command("operf"), "sh", "-c",
                        "trap 'sleep 2.5; echo clean; exit 5' TERM; (echo ready; exec sleep 600) & wait")
    timeout.send_signal(signal.SIGALRM)  # its time is up
    output, _ = timeout.communicate(timeout=60)
    assert timeout.returncode == 5 and output == b"clean\n"


def test_a_job_in_a_group_of_its_own_gets_the_signal_too():
    running = start_job(*TOOLS["operf"], build(JOB), "own-group")
    os.killpg(running.pid, signal.SIGTERM)
    assert running.stdout.readline() == b"signal\n"
    running.communicate(b"\n", timeout=60)
    assert running.returncode == 41


def test_a_signal_by_name_reaches_the_job():
    running = start_job(*TOOLS["operf"], build(JOB))
    for pid in run("pgrep", "--session", running.pid, "-f", "operf").stdout.split():
        os.kill(int(pid), signal.SIGTERM)
    assert running.stdout.readline() == b"signal\n"
    running.communicate(b"\n", timeout=60)
    assert running.returncode == 41


def test_nohup_is_honoured():
    running = start_job("nohup", *command(*TOOLS["operf"]), build(JOB))
    os.killpg(running.pid, signal.SIGHUP)
    running.communicate(b"\n", timeout=60)
    assert running.returncode == 40 and counts()["cleanup"] > most_of(0.2)


def test_a_second_interrupt_ends_only_the_recording():
    running = start_job(*TOOLS["operf"], build(JOB))
    running.send_signal(signal.SIGINT)
    assert running.stdout.readline() == b"signal\n"
    running.send_signal(signal.SIGINT)
    read_until(running.stderr, b"waiting for ./app")
    assert counts()["before"] > most_of(0.1)
    run("operf", "--append", "true")  # the folder is free again
    running.communicate(b"\n", timeout=60)
    assert running.returncode == 41 and counts()["cleanup"] == 0


def test_ctrl_c_on_a_terminal_arrives_once():
    words = command(*TOOLS["operf"], build(JOB))
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(words[0], words)
    seen = b""
    for awaited, keys in ((b"ready", b"\x03"), (b"a second Ctrl-C", b"\n"), (b"Profiling done", b"")):
        while awaited not in seen:
            assert select.select([terminal], [], [], 60)[0], seen
            seen += os.read(terminal, 1024)
        os.write(terminal, keys)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 41
    os.close(terminal)


def test_the_last_interval_of_ocount_leaves_the_job_running():
    os.mkfifo("go")
    with open("log", "w") as log:
        assert start(*TOOLS["ocount"], "-i", "100:1", "sh", "-c", "read x < go; touch survived", stdout=log, stderr=log).wait(60) == 0
    assert "goes on" in Path("log").read_text()
    Path("go").write_text("\n")
    wait_until(Path("survived").exists)
