"""A fresh CI job with a year of history on a data branch: how soon can it compare?

The peer is the least that any tool with history in git must do: a clone of depth 1, and a Python
loader for what it holds.
"""

import argparse
import functools
import gzip
import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import records
import timing

DATA = "git:benchdb-data"
TARGET_SECONDS = 10


def git(folder: Path, *args: object) -> None:
    subprocess.run(["git", "-C", str(folder), *map(str, args)], check=True)


def checkout(folder: Path, origin: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    git(folder, "init", "--quiet")
    git(folder, "remote", "add", "origin", origin.as_uri())
    return folder


def in_a_fresh_job(scratch: Path, commands: Sequence[Sequence[object]]) -> timing.Cost:
    job = checkout(scratch / "job", scratch / "origin.git")
    costs = [timing.run(["env", "-C", job, *command]) for command in commands]
    return timing.Cost(
        sum(c.wall for c in costs), sum(c.cpu for c in costs), max(c.peak_mb for c in costs)
    )


def load(folder: Path) -> None:
    """The peer's second half."""
    with sqlite3.connect(folder / "peer.db") as db:
        db.execute("CREATE TABLE results (sha, model, metric, samples)")
        for path in folder.rglob("*.jsonl.gz"):
            found = map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
            db.executemany(
                "INSERT INTO results VALUES (?, ?, ?, ?)",
                (
                    (r["head_sha"], r["model"]["name"], *map(str, r["metric"].values()))
                    for r in found
                ),
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchdb", type=Path)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--series", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--load", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.load:
        load(args.load)
        return

    benchdb = args.benchdb.resolve()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        origin, past, candidate = (scratch / n for n in ("origin.git", "main.jsonl", "topic.jsonl"))
        git(scratch, "init", "--quiet", "--bare", origin)
        records.write(past, args.series, range(args.runs))
        records.write(candidate, args.series, [args.runs], "topic")
        started = time.perf_counter()
        in_a_fresh_job(scratch, [[benchdb, "upload", past, "--to", DATA, "--quiet"]])
        print(f"uploading the history took {time.perf_counter() - started:.0f} s")

        def gate(filters: bool, *options: str) -> timing.Cost:
            server = f"git -c uploadpack.allowFilter={filters} upload-pack"
            steps: Sequence[Sequence[object]] = (
                ["pull", DATA, *options],
                ["ingest", candidate],
                ["compare", "--baseline=main"],
            )
            choose = ["git", "config", "remote.origin.uploadpack", server]
            return in_a_fresh_job(scratch, [choose, *([benchdb, *s, "--quiet"] for s in steps)])

        clone = ["git", "clone", "--quiet", "--depth=1", "-b", "benchdb-data", origin.as_uri(), "d"]
        loader = [sys.executable, Path(__file__).resolve(), benchdb, "--load", "d"]
        costs = timing.in_turns(
            {
                "benchdb": functools.partial(gate, True),
                "benchdb, no partial fetch": functools.partial(gate, False),
                "benchdb, pull --all": functools.partial(gate, True, "--all"),
                "clone and Python": functools.partial(in_a_fresh_job, scratch, [clone, loader]),
            },
            args.rounds,
        )

    print(f"pull, ingest and compare: {args.runs:,} runs of {args.series} series on a local origin")
    print(f"{'':28} {'wall s':>8} {'CPU s':>8} {'peak MB':>8}")
    for name, cost in costs.items():
        print(f"{name:28} {cost.wall:8.1f} {cost.cpu:8.1f} {cost.peak_mb:8.0f}")
    ours, peer = costs["benchdb"].wall, costs["clone and Python"].wall
    print(f"benchdb takes {ours / peer:.2f} of the peer's time (target: under {TARGET_SECONDS} s)")


if __name__ == "__main__":
    main()
