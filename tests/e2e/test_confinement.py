"""The collectors give up what they do not use, and can still do all their work."""
import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from privileges import ALWAYS_USED, assert_confined, capabilities, thread_statuses, unit_setting
from support import BIN, CLOCK, NOBODY, PATIENCE, build, burner, command, counts, most_of, own_programs, run, sh, start, wait_until

pytestmark = pytest.mark.usefixtures("live")
SESSION = "--session-dir=oprofile_data"


@contextmanager
def foreground_daemon(*flags, launcher=(), event=CLOCK):
    """Gives its pid once it samples. At the end it must shut down cleanly."""
    with open("log", "w") as log:
        process = start(*launcher, "oprofiled", "--foreground", SESSION, f"--events={event}", *flags, stderr=log)
    wait_until(lambda: "started, pid" in Path("log").read_text() or process.poll() is not None)
    started = re.search(r"started, pid (\d+)", Path("log").read_text())
    assert started, Path("log").read_text()
    try:
        yield int(started[1])
    finally:
        if process.poll() is None:
            os.kill(int(started[1]), signal.SIGTERM)
    assert process.wait(PATIENCE) == 0, Path("log").read_text()


def held_by(pid):
    return capabilities(Path(f"/proc/{pid}/status").read_text(), "CapEff")


def run_a_strangers_hidden_program():
    """Another user's private program, which exists only in a mount namespace, and is deleted before it runs."""
    burner("hidden_work", "hidden")
    os.mkdir("inside")
    run("unshare", "-m", "sh", "-ec", f"""mount -t tmpfs -o mode=700,uid=65534 none inside
        install -o 65534 -m 700 hidden inside/app; rm hidden
        exec {' '.join(NOBODY)} sh -c 'exec 3< inside/app; rm inside/app; /proc/self/fd/3; sleep 0.1'""")


def test_every_thread_of_the_daemon_is_confined(daemon):
    run("setpriv", "--inh-caps=+sys_module,+syslog", "--ambient-caps=+sys_module,+syslog", "opcontrol", "--start", "--callgraph=8")
    run(burner("work", seconds=0.1))
    run("opcontrol", "--dump")
    statuses = thread_statuses(daemon())
    assert len(statuses) >= 2
    for status in statuses:
        assert_confined(status)
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) <= 2:
        assert held_by(daemon()) - {"sys_rawio"} == ALWAYS_USED | {"perfmon", "checkpoint_restore", "bpf"}


def as_the_unit():
    """With the unit's capabilities, and a mount namespace in which /usr is read-only."""
    bound = ",".join(f"+{name[4:].lower()}" for name in unit_setting("CapabilityBoundingSet"))
    script = 'mount --rbind /usr /usr; mount -o remount,bind,ro /usr; exec "$@"'
    return ["unshare", "-m", "sh", "-ec", script, "-", "setpriv", f"--bounding-set=-all,{bound}", "--no-new-privs"]


@pytest.mark.parametrize("launcher", [[], ["setpriv", "--bounding-set=-perfmon,-checkpoint_restore"], as_the_unit()],
                         ids=["as root", "as on an old kernel", "as the unit"])
def test_the_daemon_names_strangers_programs_and_the_kernel_for_a_group(launcher):
    with foreground_daemon("--group=65534", launcher=launcher) as pid:
        assert_confined(thread_statuses(pid)[0], bounded=False)
        run_a_strangers_hidden_program()
        sh("dd if=/dev/urandom of=/dev/null bs=1M count=50")
    assert counts("label:user=nobody")["hidden_work"] > most_of(0.3)
    assert len(counts("label:process=dd", "kallsyms")) > 1
    assert Path("oprofile_data/samples/current/manifest").stat().st_gid == 65534


def test_a_session_may_lie_below_a_users_private_folder(work):
    os.mkdir("home", 0o700)
    os.chown("home", 65534, 65534)
    os.chdir("home")
    with foreground_daemon():
        run(burner("work"))
    assert counts(own_programs())["work"] > most_of(0.3)


def test_probes_keep_the_capability_that_they_need(daemon):
    app = build("calls.c")
    run("opcontrol", "--start", f"--probe={app}:counted")
    assert "sys_admin" in held_by(daemon())
    assert_confined(thread_statuses(daemon())[0])
    run(app, 20)
    run("opcontrol", "--dump")
    assert counts("event:*counted", own_programs())["counted"] == 120


def test_a_plain_users_daemon_is_filtered_too(work):
    shutil.copy(BIN / "oprofiled", "oprofiled")  # the build's folder may be closed to others
    os.chown(work, 65534, 65534)
    app = build("#include <stdio.h>\nKEEP void work(void) { BURN(0.3); }\nint main(void) { puts(\"ready\"); fflush(stdout); getchar(); work(); }")
    target = start(*NOBODY, app, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    target.stdout.readline()
    process = start(*NOBODY, "./oprofiled", "--foreground", SESSION, f"--events={CLOCK}", f"--pid={target.pid}", stderr=subprocess.PIPE)
    try:
        assert any(b"started" in line for line in process.stderr)
        assert_confined(thread_statuses(process.pid)[0], bounded=False)
    finally:
        target.communicate(b"\n")
        process.terminate()
    assert process.wait(PATIENCE) == 0
    assert counts()["work"] > most_of(0.3)


def test_operf_is_confined_and_its_command_is_not():
    privileges = "grep -E '^(Cap|NoNewPrivs|Seccomp)' /proc/self/status"
    assert run("operf", "-e", CLOCK, "sh", "-c", f"{privileges}; cat /proc/$PPID/status > collector").stdout == sh(privileges)
    assert_confined(Path("collector").read_text())


def test_operf_passes_a_signal_to_a_command_that_has_changed_its_user():
    process = start("operf", "-e", CLOCK, *NOBODY, "sh", "-c", "echo ready; exec sleep 100", stdout=subprocess.PIPE)
    process.stdout.readline()
    process.terminate()
    assert process.wait(PATIENCE) == 128 + signal.SIGTERM


STRACE = ["strace", "-f", "-qq", "-s0", "-e", "verbose=none", "-e", "signal=none", "-o", "calls"]


def traced_calls(pattern=""):
    """The names of the calls in strace's output whose line matches."""
    return set(re.findall(rf"^\d+ +(?:<\.\.\. )?(\w+)\b.*{pattern}", Path("calls").read_text(), re.M))


def assert_no_call_was_refused():
    assert {"seccomp", "perf_event_open", "fdatasync"} <= traced_calls()
    assert traced_calls("= -1 ENOSYS") <= {"clone3"}, "add it to daemon/confine/call_filter.cpp"


def calls_in_systemds_group(name):
    if not name.startswith("@"):
        return {name}
    members = [line.strip() for line in run("systemd-analyze", "syscall-filter", name).stdout.splitlines()[1:]]
    return {call for member in members if member and not member.startswith("#") for call in calls_in_systemds_group(member)}


def test_neither_filter_refuses_a_call_that_the_daemon_makes():
    jit, chain = build("jit.c", "jit"), build("chain.c", "chain")
    flags = ["--callgraph=16", "--stack-size=4K", "--flush-interval=0.1", "--max-size=1M", "--group=65534", "--separate-cgroup=1", "--verbose"]
    with foreground_daemon(*flags, launcher=STRACE, event="cpu-clock:10000000") as pid:
        sh(f"{jit} map anonymous & wait $!; rm /tmp/perf-$!.map; {jit} dump memfd & wait $!; rm /tmp/jit-$!.dump")
        sh(f"{chain} 0.1; for i in 1 2 3 4 5; do /bin/true; done")
        run_a_strangers_hidden_program()
        os.kill(pid, signal.SIGHUP)
        for request in ("--status", "--dump", "--stop", "--save=first", "--reset"):
            run("opcontrol", SESSION, request)
    assert_no_call_was_refused()
    assert counts("session:first", own_programs()).total() > 0
    assert traced_calls() <= {call for name in unit_setting("SystemCallFilter") for call in calls_in_systemds_group(name)}


def test_the_filter_refuses_no_call_that_operf_makes():
    app = burner("work", seconds=0.1)
    job = f"trap 'kill $!' TERM; {app}; sleep 100 & kill $PPID; wait; true"
    for _ in range(2):  # the second run puts the first session aside
        run(*STRACE, *command("operf", "-g", "-e", CLOCK, "sh", "-c", job), env=os.environ | {"SUDO_UID": "65534", "SUDO_GID": "65534"})
        assert_no_call_was_refused()
    # An unknown name is looked up in libpfm4, which is loaded under the filter.
    assert "unknown event" in run(*STRACE, "operf", "-e", "no_such_event:100000", "true", status=1).stderr
    assert traced_calls("= -1 ENOSYS") <= {"clone3"}
