"""`benchdb serve` on a million points: 50 clients upload while others read, and then it is killed
at random moments. Exits with 1 if an acknowledged record is missing, or any is there twice."""

from __future__ import annotations

import argparse
import gzip
import itertools
import json
import os
import random
import statistics
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlsplit

import records
import timing

TOKEN = "token-of-the-benchmark"
SERIES = 5000
RECORDS_IN_AN_UPLOAD = 500


class Server:
    def __init__(self, benchdb: str, database: Path) -> None:
        self.process = subprocess.Popen(
            [benchdb, "serve", "-q", "--no-git", "--port", "0", "--db", database],
            env={"BENCHDB_TOKEN": TOKEN},
            stdout=subprocess.PIPE,
            text=True,
        )
        assert self.process.stdout
        with self.process.stdout:
            self.address = urlsplit(self.process.stdout.readline().strip()).netloc

    def ask(self, path: str, body: bytes | None = None) -> bytes:
        with closing(HTTPConnection(self.address, timeout=300)) as connection:
            method = "POST" if body else "GET"
            connection.request(method, path, body, {"Authorization": f"Bearer {TOKEN}"})
            reply = connection.getresponse()
            text = reply.read()
        if reply.status != 200:
            raise SystemExit(f"{path}: {reply.status} {text.decode()}")
        return text

    def upload(self, body: bytes) -> None:
        counts = json.loads(self.ask("/api/v1/records", body))
        if counts["stored"] + counts["already_stored"] != RECORDS_IN_AN_UPLOAD:
            raise SystemExit(f"an upload was answered with {counts}")

    def cost(self) -> tuple[float, float]:
        """CPU seconds and peak MB so far."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        peak = int(status.split("VmHWM:")[1].split()[0])
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), peak / 1e3

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


def lines_of(branch: str, number: int) -> list[str]:
    return list(records.lines(RECORDS_IN_AN_UPLOAD, [1000 + number], branch))


def body_of(branch: str, number: int) -> bytes:
    return gzip.compress("".join(lines_of(branch, number)).encode(), 1)


def tally(lines: Iterable[str]) -> Counter[int]:
    return Counter(hash(json.dumps(json.loads(line), sort_keys=True)) for line in lines)


def audit(benchdb: str, database: Path, branch: str, numbers: Iterable[int]) -> tuple[int, int]:
    """How many records of those uploads the branch lacks, and how many it has besides."""
    argv = [benchdb, "export", "--branch", branch, "--db", str(database)]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as export:
        found = tally(export.stdout or [])
    sent = tally(line for number in numbers for line in lines_of(branch, number))
    return sum((sent - found).values()), sum((found - sent).values())


def timed(server: Server, path: str, body: bytes | None = None) -> float:
    started = time.perf_counter()
    if body:
        server.upload(body)
    else:
        server.ask(path)
    return time.perf_counter() - started


def crowd(benchdb: str, database: Path, clients: int, each: int) -> bool:
    bodies = [body_of("crowd", number) for number in range(clients * each)]
    done = threading.Event()
    with closing(Server(benchdb, database)) as server:
        series = json.loads(server.ask("/api/v1/series?limit=1&run=1"))["series"][0]["id"]
        paths = {
            "100 runs": "/api/v1/runs?limit=100",
            "1,000 records": "/api/v1/records?branch=main",
            "a series' points": f"/api/v1/series/{series}/points?branch=main",
            "the overview": "/view/overview?repo=example/project&branch=main",
        }
        alone = {name: timed(server, path) for name, path in paths.items()}

        def read(path: str) -> list[float]:
            seconds = [timed(server, path)]
            while not done.wait(0.05):
                seconds.append(timed(server, path))
            return seconds

        with ThreadPoolExecutor(len(paths)) as readers, ThreadPoolExecutor(clients) as writers:
            reads = {name: readers.submit(read, path) for name, path in paths.items()}
            started = time.perf_counter()
            try:
                waits = list(writers.map(lambda body: timed(server, "", body), bodies))
            finally:
                done.set()
            wall = time.perf_counter() - started
        peak = server.cost()[1]

    lost, extra = audit(benchdb, database, "crowd", range(len(bodies)))
    count = len(bodies) * RECORDS_IN_AN_UPLOAD
    print(f"{clients} clients made {len(bodies)} uploads of {count:,} records in {wall:.1f} s")
    print(f"  lost {lost}, extra {extra} (target: 0 and 0); the server's peak was {peak:.0f} MB")
    print(f"  an upload waited {statistics.median(waits):.2f} s, and at most {max(waits):.2f} s")
    print(f"  {'read':18} {'first, alone ms':>15} {'meanwhile ms':>13} {'times':>6}")
    for name, reading in reads.items():
        seconds = reading.result()
        median = statistics.median(seconds)
        print(f"  {name:18} {1e3 * alone[name]:15.0f} {1e3 * median:13.0f} {len(seconds):6}")
    return not lost and not extra


def beside_ingest(benchdb: str, database: Path, uploads: int) -> None:
    """The peer is a process for each upload, which reads a file and stores it as durably."""
    file = database.with_name("upload.json.gz")
    peer = 0.0
    with closing(Server(benchdb, database)) as server:
        before = server.cost()[0]
        for number in range(uploads):
            server.upload(body_of("served", number))
            file.write_bytes(body_of("ingested", number))
            peer += timing.run([benchdb, "ingest", "-q", "--no-git", file, "--db", database]).cpu
        ours = server.cost()[0] - before
    print(f"an upload takes the server {1e3 * ours / uploads:.1f} ms of CPU,", end=" ")
    print(f"{ours / peer:.2f} of what `ingest` needs for the same records")


def kill_once(server: Server, bodies: Iterable[tuple[int, bytes]], delay: float) -> dict[int, bool]:
    """Whether each upload that was begun was acknowledged."""
    outcomes = {}

    def write(number: int, body: bytes) -> None:
        outcomes[number] = False
        with suppress(OSError, HTTPException):
            server.upload(body)
            outcomes[number] = True

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, *upload) for upload in bodies]
        time.sleep(delay)
        server.close()
    for writer in writers:
        writer.result()
    return outcomes


def kills(benchdb: str, database: Path, count: int) -> bool:
    """The kills are spread over the time that four uploads take, which is learnt as they go."""
    rng, numbers, span = random.Random(1), itertools.count(), 0.1
    outcomes: dict[int, bool] = {}
    for _ in range(count):
        bodies = [(number, body_of("killed", number)) for number in itertools.islice(numbers, 4)]
        some = kill_once(Server(benchdb, database), bodies, rng.uniform(0, span))
        span *= 0.8 if all(some.values()) else 1.05
        outcomes |= some

    acknowledged = [number for number, was in outcomes.items() if was]
    lost, unacknowledged = audit(benchdb, database, "killed", acknowledged)
    check = subprocess.run([benchdb, "db", "check", "--db", database], stdout=subprocess.DEVNULL)
    with closing(Server(benchdb, database)) as server:
        for number in outcomes.keys() - acknowledged:
            server.upload(body_of("killed", number))
    missing, extra = audit(benchdb, database, "killed", outcomes)
    print(f"{count} kills cut off {len(outcomes) - len(acknowledged)} of {len(outcomes)} uploads")
    print(f"  acknowledged records lost: {lost} (target: 0)")
    print(f"  uploads stored but not acknowledged: {unacknowledged / RECORDS_IN_AN_UPLOAD:g}")
    print(f"  after sending the rest again: missing {missing}, extra {extra} (target: 0 and 0)")
    in_part = unacknowledged % RECORDS_IN_AN_UPLOAD
    return not (check.returncode or lost or missing or extra or in_part)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchdb")
    parser.add_argument("--points", type=int, default=1_000_000)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--uploads", type=int, default=8, help="for each client")
    parser.add_argument("--kills", type=int, default=200)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        database = Path(scratch, "results.db")
        source = Path(scratch, "in.jsonl")
        records.write(source, SERIES, range(args.points // SERIES))
        timing.run([args.benchdb, "ingest", "-q", source, "--db", database])
        source.unlink()
        print(f"benchdb serve, starting from {args.points:,} points")
        kept_all = crowd(args.benchdb, database, args.clients, args.uploads)
        beside_ingest(args.benchdb, database, 50)
        if not (kills(args.benchdb, database, args.kills) and kept_all):
            raise SystemExit(1)


if __name__ == "__main__":
    main()
