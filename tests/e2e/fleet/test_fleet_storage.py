"""The database itself: shards, expiry, and its stored versions."""
import re

import pytest
from fleet_servers import Server
from fleet_support import BINARIES, FIXTURES, Database, lay
from networked_board import free_port
from support import TOP, refused, run, stacks, wait_until

TABLES = ["intervals", "recordings", "contexts", "images", "places", "stacks", "functions"]


def test_two_shards_hold_the_same_and_a_missing_one_is_told(debian_server, work):
    ports = [free_port(), free_port()]
    shards = "".join(f"<shard><replica><host>127.0.0.1</host><port>{port}</port></replica></shard>" for port in ports)
    careless = "<profiles><default><skip_unavailable_shards>1</skip_unavailable_shards></default></profiles>"
    one, other = (Server(work / f"shard-{port}", config=f"<tcp_port>{port}</tcp_port><remote_servers><pair>{shards}</pair></remote_servers>",
                         users=careless) for port in ports)
    first, second = Database(one, "fleet"), Database(other, "fleet")
    folders = [f"d{number}" for number in range(8)]
    for number, folder in enumerate(folders):
        lay(folder, f"firmware=2.{number % 2}", run=number + 1, intervals=3)
    with one:
        with other:
            run("opfleet", "create", first.url, "--cluster=pair")
            refused("oppush", f"--clickhouse={first.url}", "archive:d0", "--retries=0", saying=["opfleet create"])
            run("opfleet", "create", second.url, "--cluster=pair")
            for folder in folders:
                first.push(f"archive:{folder}")
            lay("d0", "firmware=2.0", first=3, intervals=40, max_size="100K")
            second.push_again(*(f"archive:{folder}" for folder in folders))
            assert all(shard.number(f"SELECT count() FROM {table}_shard") for shard in (first, second) for table in ("intervals", "stacks"))
            first.assert_holds(*folders)
            run("opreport", "--compare=cost", second.term, "{", "label:firmware=2.0", "}", "{", "label:firmware=2.1", "}")
            run("opfleet", "names", first.url, FIXTURES / "format-1/stacks")
            for query in re.findall(r"^```sql\n(SELECT.*?)^```", (TOP / "doc/fleet-schema.md").read_text(), re.M | re.S):
                assert first.sql(re.sub(r"now\(\) - \d+", "toDateTime(0)", query).replace("parse_frame", "leaf"))
        run("opfleet", "expire", first.url)
        refused("opreport", first.term, saying=["a shard does not answer", f"127.0.0.1:{ports[1]}"])
        lay("d1", "firmware=2.1", run=2, first=3)
        first.push("archive:d1", "--retries=0", status=1)
        with other:
            first.push("archive:d1")
            first.assert_holds(*folders)


def test_old_samples_expire_and_names_stay(any_db):
    any_db.push(lay("old", run=1), "--state-dir=once")
    run("opfleet", "names", any_db.url, FIXTURES / "format-1/stacks")
    names = any_db.number("SELECT count() FROM functions WHERE record = ''")
    for table in TABLES:
        columns = [line.split("\t")[0] for line in any_db.sql(f"DESCRIBE {table}").splitlines()]
        aged = [{"received": "received - 40 * 86400", "seen": "seen - 40"}.get(name, f"`{name}`") for name in columns]
        rows = any_db.sql(f"SELECT {', '.join(aged)} FROM {table} FORMAT RowBinary")
        any_db.sql(f"TRUNCATE TABLE {table}")
        any_db.sql(f"INSERT INTO {table} FORMAT RowBinary", rows.encode(errors="surrogateescape"))
    any_db.push(lay("new", run=2, samples=3))
    assert "no samples that are older" in run("opfleet", "expire", any_db.url, "--keep-days=60").stderr
    any_db.assert_holds("old", "new")
    assert "dropped" in run("opfleet", "expire", any_db.url).stderr
    wait_until(lambda: any_db.number("SELECT count() FROM stacks") <= 3)
    any_db.assert_holds("new")
    assert any_db.number("SELECT count() FROM functions WHERE record = ''") == names > 0


def test_a_database_of_version_1_is_read_and_added_to(any_db):
    stored = FIXTURES / "fleet-1"
    any_db.server.sql(f"CREATE DATABASE `{any_db.name}`")
    for statement in (stored / "tables.sql").read_text().splitlines():
        any_db.sql(statement.replace("fleet.", f"`{any_db.name}`."))
    for rows in stored.glob("*.tsv"):
        any_db.sql(f"INSERT INTO {rows.stem} FORMAT TabSeparated", rows.read_bytes())
    folders = [f"archive:{FIXTURES}/format-2/wall", f"archive:{FIXTURES}/format-1/jit"]
    for _ in range(2):
        assert stacks(BINARIES, any_db.term, "--by=thread") == stacks(BINARIES, *folders, "--by=thread")
        any_db.push(*folders)
    # A later version must give the same things the same ids.
    for table in ("intervals", "places", "stacks", "contexts", "images"):
        assert any_db.number(f"SELECT uniqExact(id) FROM {table}") == len({line.split(b"\t")[0] for line in (stored / f"{table}.tsv").read_bytes().splitlines()})


@pytest.mark.parametrize("tool, form", [("oppush", "--clickhouse={}"), ("opreport", "fleet:{}")])
def test_a_later_version_is_refused(db, tool, form):
    session = lay("a")
    db.push(session)
    db.sql("INSERT INTO versions SELECT 2, 0")
    refused(tool, form.format(db.url), session, saying=["version 2", "newer"])


def test_the_manuals_grants_are_valid_sql(current_server):
    [grants] = re.findall(r"^```sql\n(CREATE USER.*?)^```", (TOP / "doc/fleet.md").read_text(), re.M | re.S)
    for statement in filter(str.strip, grants.split(";")):
        assert current_server.sql(f"EXPLAIN AST {statement}")
