import itertools
import shutil
from pathlib import Path

import pytest
from fleet_servers import Server
from fleet_support import PASSWORD, Database
from support import TOP, require

ACCOUNT = "<networks><ip>127.0.0.1</ip></networks><quota>default</quota>"
USERS = f"""
<profiles>
    <device><allow_ddl>0</allow_ddl></device>
    <reader><readonly>2</readonly></reader>
    <limited><max_rows_to_group_by>8</max_rows_to_group_by><group_by_overflow_mode>any</group_by_overflow_mode>
        <max_block_size>1</max_block_size></limited>
</profiles>
<users>
    <device><password>{PASSWORD}</password><profile>device</profile>{ACCOUNT}</device>
    <reader><password/><profile>reader</profile>{ACCOUNT}</reader>
    <limited><password/><profile>limited</profile>{ACCOUNT}</limited>
</users>"""
numbers = itertools.count()


@pytest.fixture(scope="package")
def debian_server(tmp_path_factory):
    require(shutil.which("clickhouse-server") or Path("/usr/sbin/clickhouse-server").exists(), "install clickhouse-server")
    with Server(tmp_path_factory.mktemp("clickhouse"), users=USERS) as server:
        yield server


@pytest.fixture(scope="package")
def current_server(tmp_path_factory):
    require((TOP / "node_modules/chdb").exists(), "run npm ci")
    with Server(tmp_path_factory.mktemp("chdb"), current=True) as server:
        yield server


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in ("XDG_STATE_HOME", "STATE_DIRECTORY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def db(debian_server):
    """A database that does not exist yet."""
    return Database(debian_server, f"fleet-{next(numbers)}")


@pytest.fixture(params=["debian_server", "current_server"])
def any_db(request):
    """The same, on each engine."""
    return Database(request.getfixturevalue(request.param), f"fleet-{next(numbers)}")
