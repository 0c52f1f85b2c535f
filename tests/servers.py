"""Servers for the upload tests. All listen on loopback only."""

import gzip
import json
import socket
import ssl
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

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
    with open(folder / "log", "w") as log:
        server = subprocess.Popen(argv, cwd=folder, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 90
        while True:
            with suppress(OSError), socket.create_connection(("127.0.0.1", ports["s3.port"])):
                break
            assert server.poll() is None and time.monotonic() < deadline, (
                folder / "log"
            ).read_text()
            time.sleep(0.1)
        yield f"http://127.0.0.1:{ports['s3.port']}"
    finally:
        server.kill()
        server.wait()
