"""Running a command under every fault of a kind, with the programs of tests/faults."""

import gzip
import hashlib
import json
import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

from support import BUILD

KILLED = 137
SANITIZED = b"__asan_init" in (BUILD / "benchdb").read_bytes()
ONE_IN = 0 if os.environ.get("BENCHDB_TEST_EVERY_FAULT") else 12 if SANITIZED else 1


def sweep(project, kind, number, *commands, program="present"):
    """Gives the outcome with no fault, and each other one. Each has a run for each command."""
    words = [word for command in commands for word in ("--", *command.split())]
    beside = project.path.parent
    done = subprocess.run(
        [BUILD / "faults" / program, kind, str(number), *words],
        cwd=project.path,
        env=project.env | {"TMPDIR": str(beside)},
        capture_output=True,
        text=True,
        timeout=900,
    )
    at = int.from_bytes((beside / "at").read_bytes(), "little")
    assert done.returncode == 0, f"{kind} at {at}: {done.stderr}{(beside / 'stderr').read_text()}"
    clean, *others = (
        json.loads(line, object_hook=lambda fields: SimpleNamespace(**fields))
        for line in done.stdout.split("\n")[:-1]
    )
    return clean, others


class Objects(BaseHTTPRequestHandler):
    """As much of S3 as an upload needs. Objects are files, so a sweep can put them back as they
    were, and `bucket.jsonl` has the lines of them all."""

    wbufsize = -1

    def log_message(self, *_):
        pass

    def file(self):
        return self.server.folder / hashlib.sha1(self.path.encode()).hexdigest()

    def reply(self, status, body=b""):
        self.wfile.write(
            b"HTTP/1.0 %d -\r\nContent-Length: %d\r\n\r\n" % (status, len(body)) + body
        )

    def do_GET(self):
        self.reply(200, self.file().read_bytes())

    def do_PUT(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        text = gzip.decompress(body) if body else None
        if not text or self.file().exists():
            return self.reply(412)
        self.file().write_bytes(body)
        with open(self.server.folder / "bucket.jsonl", "ab") as everything:
            everything.write(text)
        self.reply(200)


@contextmanager
def objects_in(folder):
    """Gives the address of a server that takes requests one at a time, so that a rerun's come after
    those of the process that was killed."""
    with HTTPServer(("127.0.0.1", 0), Objects) as server:
        server.folder, server.handle_error = folder, lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
