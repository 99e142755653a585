"""What the tests of fleets share."""
from fleet_servers import LAY_SESSIONS
from support import TOP, run, stacks

PASSWORD = "s3cret word"
FIXTURES = TOP / "tests/fixtures"
# Binaries are not pushed, so reports find them in the sessions' copies.
BINARIES = f"--image-path={FIXTURES}"
START = 1_700_000_000  # of the sessions that lay() writes


class Database:
    def __init__(self, server, name):
        self.server, self.name = server, name
        self.url = f"{server.origin}/{name}"
        self.term = f"fleet:{self.url}"

    def url_for(self, user):
        return self.url.replace("//", f"//{user}@")

    def url_through(self, port):
        return f"http://127.0.0.1:{port}/{self.name}"

    def sql(self, query, data=b""):
        return self.server.sql(query, self.name, data)

    def number(self, query):
        return int(self.sql(query))

    def push(self, *words, **options):
        return run("oppush", f"--clickhouse={self.url}", *words, **options)

    def push_again(self, *words):
        """As a device that has forgotten what it sent."""
        run("rm", "-rf", "forgetful")
        return self.push("--state-dir=forgetful", *words)

    def assert_holds(self, *folders):
        """Both opreport and plain SQL count exactly the samples of these session directories."""
        expected = stacks(BINARIES, *archives(*folders))
        done = run("opreport", self.term)
        assert "left out" not in done.stderr and "undescribed" not in done.stderr
        assert stacks(BINARIES, self.term) == expected
        assert self.number("SELECT sum(samples) FROM intervals WHERE copy GLOBAL IN (SELECT copy FROM counted)") == expected.total()


def archives(*folders):
    return [f"archive:{folder}" for folder in folders]


def lay(folder, *labels, **plan):
    """Adds to a session; see tests/fleet/lay_sessions.cpp. Gives the flag that names it."""
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in plan.items()]
    run(LAY_SESSIONS, FIXTURES / "format-1/stacks/samples/current", folder, *flags, *(f"--label={label}" for label in labels))
    return f"--session-dir={folder}"
