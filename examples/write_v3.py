#!/usr/bin/env python3
"""Writes v3 records with the standard library alone.

python3 write_v3.py results.json
benchdb ingest results.json

The records are in the partial form: benchdb, or PyTorch's upload step, fills in the commit, the
job and the machine.
"""

import json
import platform
import sys
import timeit
from pathlib import Path


def append(path: Path, model: str, metric: str, samples: list[float], **settings: str) -> None:
    """Adds one line. Each of the settings tells series apart."""
    record = {
        "benchmark": {
            "name": "json",
            "extra_info": {"device": "cpu", "arch": platform.machine(), **settings},
        },
        "model": {"name": model},
        "metric": {
            "name": metric,
            "benchmark_values": samples,
            # Both may be left out where the metric's name says as much, as latency_ms does.
            "extra_info": {"unit": "ms", "better": "lower"},
        },
    }
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(record, allow_nan=False) + "\n")


def measure(path: Path, items: int) -> None:
    document = [{"id": i, "name": f"item {i}"} for i in range(items)]
    text = json.dumps(document)
    work = {"dumps": lambda: json.dumps(document), "loads": lambda: json.loads(text)}
    for model, call in work.items():
        seconds = timeit.repeat(call, number=1, repeat=5)
        append(path, model, "time", [s * 1e3 for s in seconds], items=str(items))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: write_v3.py FILE")
    for count in (1_000, 10_000):
        measure(Path(sys.argv[1]), count)
