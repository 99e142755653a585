"""ClickHouse servers on loopback, and a proxy that makes faults, for tests and benchmarks."""
import contextlib
import http.client
import http.server
import ssl
import subprocess
import threading
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from networked_board import free_port

TOP = Path(__file__).resolve().parent.parent
LAY_SESSIONS = TOP / "build/tests/lay_sessions"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Server:
    """Debian's server, or with `current` the engine of chdb. `config` and `users` are XML, to add to the former's."""

    def __init__(self, folder: Path, current: bool = False, config: str = "", users: str = ""):
        self.folder, self.port, self.current = folder, free_port(), current
        self.origin = f"http://127.0.0.1:{self.port}"
        for name, text in {"config.d": config, "users.d": users}.items():
            (folder / name).mkdir(parents=True, exist_ok=True)
            (folder / name / "more.xml").write_text(f"<yandex>{text}</yandex>")

    def __enter__(self) -> "Server":
        program = ["node", str(TOP / "tests/fleet/current_engine.mjs")] if self.current else [str(TOP / "utils/local-clickhouse")]
        with open(self.folder / "output", "w") as output:
            self.process = subprocess.Popen([*program, str(self.folder), str(self.port)], stdout=output, stderr=output, cwd=self.folder)
        while True:
            try:
                self.sql("SELECT 1")
                return self
            except OSError:
                assert self.process.poll() is None, (self.folder / "output").read_text()
                time.sleep(0.05)

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def sql(self, query: str, database: str = "default", data: bytes = b"") -> str:
        parameters = urllib.parse.urlencode({"query": query, "database": database})
        try:
            with DIRECT.open(f"{self.origin}/?{parameters}", data, timeout=900) as reply:
                return str(reply.read().decode(errors="surrogateescape"))
        except urllib.error.HTTPError as failure:
            raise AssertionError(f"{query}: {failure.read().decode(errors='replace')}") from None


@dataclass
class Request:
    path: str
    headers: dict[str, str]  # with names in lower case
    body: bytes

    @property
    def parameters(self) -> dict[str, str]:
        return dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(self.path).query))


Reply = tuple[int, bytes] | None  # None drops the connection


def forward(request: Request, server: Server) -> Reply:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("POST", request.path, request.body, request.headers)
        reply = connection.getresponse()
        return reply.status, reply.read()


@contextlib.contextmanager
def serving(answer: Callable[[Request], Reply], tls: ssl.SSLContext | None = None) -> Iterator[int]:
    """Gives the port."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            reply = answer(Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body))
            if reply:
                with contextlib.suppress(OSError):  # the client may have been killed
                    self.send_response(reply[0])
                    self.send_header("Content-Length", str(len(reply[1])))
                    self.end_headers()
                    self.wfile.write(reply[1])

        def log_message(self, format: str, *arguments: object) -> None:
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        if tls:
            listener.socket = tls.wrap_socket(listener.socket, server_side=True)
        threading.Thread(target=listener.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield listener.server_address[1]
        finally:
            listener.shutdown()


def self_signed(folder: Path, address: str = "127.0.0.1") -> ssl.SSLContext:
    """Leaves the certificate in ca.pem."""
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/CN=test",
                    "-addext", f"subjectAltName=IP:{address}", "-keyout", folder / "key.pem", "-out", folder / "ca.pem"],
                   check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "ca.pem", folder / "key.pem")
    return context
