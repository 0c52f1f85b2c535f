"""Servers for the upload tests. All listen on loopback only."""

import gzip
import json
import os
import shutil
import socket
import ssl
import subprocess
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

KEY, SECRET = "test-access-key", "Zq8/vX2+secret-of-the-test"


class Handler(BaseHTTPRequestHandler):
    """PyTorch's uploader API on POST, and as much of S3 as faults need on PUT and GET."""

    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def act(self, body):
        objects = self.server.objects
        if self.command == "GET":
            return (200, objects[self.path]) if self.server.readable else (403, b"")
        if self.command == "PUT":
            key, content, conflict = self.path, body, 412
        else:
            request = json.loads(body)
            if (request["username"], request["password"]) != (KEY, SECRET):
                return 403, b"Invalid credentials: " + body
            key, content, conflict = request["s3_path"], request["content"].encode(), 409
        if key in objects:
            return conflict, b"exists"
        objects[key] = content
        return 200, b""

    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(
            SimpleNamespace(
                method=self.command,
                path=self.path,
                headers=self.headers,
                body=body,
                time=time.monotonic(),
            )
        )
        fault = self.server.faults.pop(0) if self.server.faults else None
        status, reply = self.act(body) if fault in (None, "lose reply", "hang") else (fault, b"no")
        if fault in ("hang", "stall"):
            self.server.stopping.wait(60)
        if isinstance(fault, str):
            self.close_connection = True
            return
        status, headers = status if isinstance(status, tuple) else (status, {})
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(reply)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_PUT = do_POST = serve


class Mock(ThreadingHTTPServer):
    """`faults` are used up one a request: a status, a status and headers, None for no fault,
    "drop" or "stall" before storing, or "lose reply" or "hang" after."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.objects, self.requests, self.faults = {}, [], []
        self.readable, self.stopping = True, threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def handle_error(self, *_):
        pass

    def records(self):
        texts = (gzip.decompress(o) if o[:1] == b"\x1f" else o for o in self.objects.values())
        return [json.loads(line) for text in texts for line in text.splitlines()]


@contextmanager
def mock(certificate=None):
    with Mock() as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
            server.url = server.url.replace("http", "https")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.stopping.set()
            server.shutdown()


def free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [s.getsockname()[1] for s in sockets]


@contextmanager
def listening(argv, folder, port, **env):
    """Runs a server until the block ends, and gives its address once it listens."""
    with open(folder / "log", "w") as log:
        server = subprocess.Popen(argv, cwd=folder, stdout=log, stderr=log, env=os.environ | env)
    try:
        deadline = time.monotonic() + 90
        while True:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            assert server.poll() is None and time.monotonic() < deadline, (
                folder / "log"
            ).read_text()
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


def seaweedfs(folder):
    """Gives the address of a real S3 server."""
    identity = {
        "name": "test",
        "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [
        f"{part}.port{kind}"
        for part in ("s3", "master", "volume", "filer")
        for kind in ("", ".grpc")
    ]
    ports = dict(zip(names, free_ports(len(names))))
    options = "-dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none"
    options += " -master.volumeSizeLimitMB=64 -volume.max=200 -s3 -s3.config=s3.json -s3.iam=false"
    options += " -s3.port.iceberg=0 -filer.localSocket=filer.sock -s3.localSocket=s3.sock"
    argv = ["weed", "server", *options.split(), *(f"-{n}={port}" for n, port in ports.items())]
    return listening(argv, folder, ports["s3.port"])


CLICKHOUSE = shutil.which("clickhouse-server", path=os.environ["PATH"] + ":/usr/sbin")
CHDB = Path(os.environ.get("BENCHDB_CHDB", "/nonexistent")) / "node_modules"


def clickhouse(folder):
    """Gives the address of Debian's ClickHouse server, with the user KEY."""
    (port,) = free_ports(1)
    access = (
        "<networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota>"
    )
    (folder / "users.xml").write_text(
        "<yandex><profiles><default/></profiles><quotas><default/></quotas>"
        f"<users><{KEY}><password>{SECRET}</password>{access}</{KEY}></users></yandex>"
    )
    (folder / "config.xml").write_text(
        f"<yandex><listen_host>127.0.0.1</listen_host><http_port>{port}</http_port>"
        f"<path>{folder}/data/</path><users_config>users.xml</users_config>"
        "<mark_cache_size>5368709120</mark_cache_size><logger><console>1</console></logger></yandex>"
    )
    return listening([CLICKHOUSE, "--config-file=config.xml"], folder, port)


def chdb(folder):
    """Gives the address of the current ClickHouse engine."""
    (port,) = free_ports(1)
    argv = ["node", Path(__file__).with_name("chdb_front.js"), "data", str(port)]
    return listening(argv, folder, port, NODE_PATH=str(CHDB))


class Relay(Handler):
    """Passes POSTs on to `server.behind`. The faults are for inserts: a status or "drop" before
    the server has it, and "lose reply" after."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        faults = self.server.faults if "INSERT" in self.path else []
        fault = faults.pop(0) if faults else None
        status, reply = fault, b"try later"
        if fault in (None, "lose reply"):
            headers = {n: value for n, value in self.headers.items() if n.startswith("X-")}
            status, reply = post(self.server.behind + self.path, body, headers)
        self.server.requests.append(SimpleNamespace(path=self.path, body=body, reply=reply))
        if isinstance(fault, str):
            self.close_connection = True
            return
        self.wfile.write(b"HTTP/1.1 %d -\r\nContent-Length: %d\r\n\r\n" % (status, len(reply)))
        self.wfile.write(reply)


def post(url, body, headers):
    parts = urlsplit(url)
    with closing(HTTPConnection(parts.netloc)) as connection:
        connection.request("POST", f"/?{parts.query}", body, headers)
        reply = connection.getresponse()
        return reply.status, reply.read()


@contextmanager
def relay(behind):
    with mock() as server:
        server.RequestHandlerClass, server.behind = Relay, behind
        yield server
