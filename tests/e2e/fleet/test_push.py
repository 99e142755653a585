"""oppush: each sample counts once, whatever befalls a push."""
import base64
import gzip
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from fleet_servers import forward, self_signed, serving
from fleet_support import BINARIES, PASSWORD, START, lay
from support import NOBODY, counts, counts_so_far, refused, run, stacks, start, wait_until

TIGHT = "100K"  # a session of this size merges its intervals early


def is_insert(request, table=""):
    return request.parameters["query"].startswith(f"INSERT INTO {table}")


def stored_intervals(folder):
    return run("opreport", "--interval=1s", f"archive:{folder}").stdout.count("Time covered")


def test_a_repeated_push_sends_nothing_or_changes_nothing(any_db):
    session = lay("a", intervals=5)
    assert "sent 500 samples in 5 intervals" in any_db.push(session).stderr
    assert "nothing is new" in any_db.push(session).stderr
    lay("a", first=5, intervals=2)
    assert "sent 200 samples" in any_db.push(session).stderr
    shutil.copytree("a", "copy")
    run("oparchive", session, "--no-binaries", "-o", "case.opz")
    assert "nothing is new" in any_db.push("archive:copy", "archive:case.opz").stderr
    any_db.push_again("archive:copy", "archive:case.opz")
    assert any_db.number("SELECT count() FROM intervals") > 7
    any_db.assert_holds("a")


def test_a_database_that_was_made_again_gets_everything(db):
    session = lay("a", intervals=2)
    db.push(session)
    db.server.sql(f"DROP DATABASE `{db.name}`")
    db.push(session)
    db.assert_holds("a")


def test_a_kill_after_any_request_loses_and_repeats_nothing(db):
    """Each try gets one request further."""
    session = lay("a", intervals=3)
    run("opfleet", "create", db.url)
    allowed = requests = 0

    def answer(request):
        nonlocal requests
        reply = forward(request, db.server)
        requests += 1
        if requests == allowed:
            wait_until(lambda: pusher)
            pusher.kill()
            pusher.wait()
        return reply

    with serving(answer) as port:
        status = None
        while status != 0:
            allowed, requests, pusher = allowed + 1, 0, None
            pusher = start("oppush", f"--clickhouse={db.url_through(port)}", session, stderr=subprocess.DEVNULL)
            status = pusher.wait()
            assert status in (0, -signal.SIGKILL)
            assert counts_so_far(db.term).total() in (0, 300)
    assert db.number("SELECT count() FROM intervals") > 3
    db.assert_holds("a")


def test_tables_that_were_half_made_are_completed(db):
    def answer(request):
        return (500, b"") if "EXISTS places" in request.parameters["query"] else forward(request, db.server)

    with serving(answer) as port:
        run("oppush", f"--clickhouse={db.url_through(port)}", "--retries=0", lay("a"), status=1)
    db.push("archive:a")
    db.assert_holds("a")


def test_a_lost_reply_and_half_a_request_are_tried_again(db):
    session = lay("a", intervals=40)
    faults = ["half", "lost"]

    def answer(request):
        fault = faults.pop(0) if faults and is_insert(request, "intervals") else None
        if fault == "half":
            request.body = request.body[:len(request.body) // 2]
            request.headers["content-length"] = str(len(request.body))
        reply = forward(request, db.server)
        return None if fault else reply

    with serving(answer) as port:
        run("oppush", f"--clickhouse={db.url_through(port)}", session)
    assert not faults and db.number("SELECT count() FROM intervals") >= 80
    db.assert_holds("a")


def test_intervals_that_were_merged_after_they_were_sent(any_db):
    session = lay("a", intervals=4, max_size=TIGHT)
    any_db.push(session)
    for run_id, first, more in [(1, 4, 21), (1, 25, 30), (2, 55, 30)]:
        lay("a", run=run_id, host="device-1", first=first, intervals=more, max_size=TIGHT)
        any_db.push(session)
        any_db.assert_holds("a")
    assert stored_intervals("a") < 20 and counts("archive:a").total() == 8500
    assert any_db.number("SELECT sum(samples) FROM intervals") > 8500
    any_db.push_again(session)
    any_db.assert_holds("a")


def test_a_restored_backup(db):
    """The backup holds the state too. After it the device starts a new run, and merges that with the old one."""
    session = lay("a", intervals=8, host="board")
    db.push(session)
    lay("a", first=8, intervals=3, host="board")
    run("tar", "-cf", "backup.tar", "a", ".local")
    lay("a", first=11, intervals=9, host="board")
    db.push(session)
    shutil.move("a", "before")
    run("tar", "-xf", "backup.tar")
    for folder, size in [("a", "80K"), ("after", "1M")]:
        lay(folder, run=2, host="board", start=START + 200, intervals=30, max_size=size)
    db.push(session)
    assert db.number("SELECT max(length(ranges.run)) FROM intervals") > 1
    db.assert_holds("before", "after")


def test_merges_that_cross_each_other(any_db):
    """After a backup is restored, a session may merge its intervals in another way."""
    any_db.push(lay("early", first=0, merged=6))
    any_db.push(lay("crossing", first=2, merged=7))
    assert "up to 600 samples are left out" in run("opreport", any_db.term).stderr
    any_db.push(lay("late", first=6, merged=6))
    assert stacks(BINARIES, any_db.term) == stacks(BINARIES, "archive:early", "archive:late")


def test_devices_with_one_name_and_a_clock_at_1970_stay_apart(any_db):
    for number in (1, 2):
        any_db.push(lay(f"d{number}", run=number, host="buildroot", start=0, intervals=3))
    run("opfleet", "expire", any_db.url)
    any_db.assert_holds("d1", "d2")


def test_a_stack_is_stored_once(db):
    lay("one", samples=20000)
    db.push("archive:one")
    distinct = db.number("SELECT count() FROM stacks")
    for number in range(2, 6):
        db.push(lay(f"d{number}", run=number, samples=20000))
    db.sql("OPTIMIZE TABLE stacks FINAL")
    assert db.number("SELECT count() FROM stacks") == distinct > 5


def test_a_long_backlog_goes_in_small_compressed_pieces(db):
    session = lay("a", intervals=2500, packed=1, samples=2000)
    sizes = []

    def answer(request):
        if is_insert(request, "intervals"):
            sizes.append((len(request.body), len(gzip.decompress(request.body))))
        return forward(request, db.server)

    with serving(answer) as port:
        run("oppush", f"--clickhouse={db.url_through(port)}", session)
    assert len(sizes) > 1 and all(2 * sent < plain < 2_200_000 for sent, plain in sizes)
    assert counts(db.term).total() == 5_000_000


def test_following_waits_ever_longer_for_the_server_and_for_a_session(db):
    tries, is_up = [], False

    def answer(request):
        tries.append(time.monotonic())
        return forward(request, db.server) if is_up else (503, b"down")

    with serving(answer) as port, open("log", "w") as log:
        pusher = start("oppush", "--follow", "--interval=0.1", "--session-dir=a", f"--clickhouse={db.url_through(port)}", stderr=log)
        try:
            wait_until(lambda: "no samples" in Path("log").read_text())
            lay("a", intervals=2)
            wait_until(lambda: tries)
            is_up = True
            wait_until(lambda: counts_so_far(db.term).total() == 200)
            assert tries[1] - tries[0] >= 1
            lay("a", first=2, intervals=40, max_size=TIGHT)
            wait_until(lambda: counts(db.term).total() == 4200)
        finally:
            pusher.terminate()
    assert pusher.wait() == 0 and "up to date again" in Path("log").read_text()
    db.assert_holds("a")


def test_a_plain_user_follows_the_daemon(db, daemon):
    run("opcontrol", "--group=65534", "--flush-interval=0.2", "--start")
    os.mkdir("state", 0o777)
    os.chown("state", 65534, 65534)
    pusher = start(*NOBODY, "oppush", "--follow", "--interval=0.1", "--state-dir=state", f"--clickhouse={db.url}")
    try:
        run("sh", "-c", "head -c 30M /dev/urandom | cksum")
        run("opcontrol", "--stop")
        expected = counts("--include-idle", by="image")
        wait_until(lambda: counts_so_far("--include-idle", db.term).total() == expected.total())
    finally:
        pusher.terminate()
    assert pusher.wait() == 0 and counts("--include-idle", db.term, by="image") == expected


def test_samples_that_wait_in_the_daemon_are_mentioned(db, daemon):
    run("opcontrol", "--preset=field", "--start")
    assert "opcontrol --dump" in db.push().stderr


def test_without_a_place_for_its_state_it_still_pushes(db):
    Path("file").touch()
    assert "--state-dir" in db.push(lay("a"), "--state-dir=file/below").stderr
    db.push("--session-dir=a", "--state-dir=state")
    next(path for path in Path("state").iterdir() if path.suffix == "").write_bytes(b"damaged" * 9)
    assert "sent 100" in db.push("--session-dir=a", "--state-dir=state").stderr
    db.assert_holds("a")


def test_an_account_that_may_only_insert(db):
    run("opfleet", "create", db.url)

    def answer(request):
        return forward(request, db.server) if is_insert(request) else (403, b"Code: 497. DB::Exception: device: Not enough privileges.")

    with serving(answer) as port:
        for expected in ("sent 100", "nothing is new"):
            assert expected in run("oppush", f"--clickhouse={db.url_through(port)}", lay("a") if "sent" in expected else "--session-dir=a").stderr
    db.assert_holds("a")


@pytest.mark.parametrize("saved", ["{}", "{}\n", "\ufeff{}\r\n\r\n", "\n  {}  \n"])
def test_a_password_file_as_people_save_it(db, saved):
    run("opfleet", "create", db.url)
    Path("password").write_text(saved.format(PASSWORD))
    run("oppush", f"--clickhouse={db.url_for('device')}", "--password-file=password", lay("a"))
    assert counts(db.term).total() == 100


def test_passwords_appear_nowhere(db, monkeypatch):
    session = lay("a")
    device = f"--clickhouse={db.url_for('device')}"
    refused("oppush", device, session, saying=["OPSUITE_FLEET_PASSWORD_FILE"])
    monkeypatch.setenv("OPSUITE_FLEET_PASSWORD", PASSWORD)
    refused("oppush", device, session, saying=["rights"])
    db.push(session, env=os.environ | {"OPSUITE_FLEET_PASSWORD": ""})
    assert counts(f"fleet:{db.url_for('device')}").total() == 100

    def repeat_password(request):
        return 401, base64.b64decode(request.headers["authorization"].split()[1])

    with serving(repeat_password) as port:
        refused("oppush", f"--clickhouse={db.url_through(port)}", session, saying=["default:***"])
    for url in (db.url_for("device:hunter2"), f"{db.url}?password=hunter2", "device:hunter2@host/db"):
        for words in (["oppush", f"--clickhouse={url}"], ["oppush", f"--pyroscope={url}"], ["oppush", url], ["opreport", f"fleet:{url}"],
                      ["opfleet", "create", url]):
            assert "hunter2" not in run(*words, status=2).stderr
    Path("two").write_text("device\nhunter2\n")
    refused("oppush", device, "--password-file=two", saying=["one line"])


def test_tls_is_verified(db, work, monkeypatch):
    session = lay("a")
    with serving(lambda request: forward(request, db.server), self_signed(work)) as port:
        url = db.url_through(port).replace("http", "https")
        refused("oppush", f"--clickhouse={url}", session, saying=["cannot trust", "OPSUITE_FLEET_CA_FILE"])
        refused("oppush", f"--clickhouse={url.replace('127.0.0.1', 'localhost')}", "--ca-file=ca.pem", session, saying=["cannot trust"])
        run("oppush", f"--clickhouse={url}", "--ca-file=ca.pem", session)
        monkeypatch.setenv("OPSUITE_FLEET_CA_FILE", "ca.pem")
        assert stacks(BINARIES, f"fleet:{url}") == stacks(BINARIES, "archive:a")


@pytest.mark.parametrize("reply, saying", [((200, b"<html>Please log in</html>"), "not what ClickHouse would send"), ((200, b""), "not what"),
                                           ((302, b""), "HTTP port"), (None, "no answer")])
def test_what_is_not_clickhouse_is_not_taken_for_success(db, reply, saying):
    with serving(lambda request: reply) as port:
        refused("oppush", f"--clickhouse={db.url_through(port)}", "--retries=0", lay("a"), saying=[saying])


def test_wrong_calls(db):
    refused("oppush", status=2, saying=["--clickhouse=URL"])
    refused("oppush", f"--clickhouse={db.server.origin}", status=2, saying=["database's name"])
    refused("oppush", f"--clickhouse={db.server.origin}/a`b", status=2, saying=["malformed"])
    refused("oppush", f"--clickhouse={db.url}", "--interval=soon", status=2, saying=["--interval"])
    refused("oppush", f"--clickhouse={db.url}", "--interval=1s", status=2, saying=["--follow"])
    refused("opreport", db.url, status=2, saying=["fleet:http://"])
    refused("opfleet", "names", db.url, "/bin/sh", saying=["opfleet create"])
    refused("opfleet", "create", db.url, "--cluster=nope", saying=["remote_servers"])
    refused("oppush", f"--clickhouse={db.url}", "--session-dir=none", saying=["no samples"])
    refused("opfleet", "expire", db.url, "--cluster=x", status=2, saying=["only for create"])
    refused("opfleet", "create", db.url, "--cluster=x'y", status=2, saying=["--cluster"])
