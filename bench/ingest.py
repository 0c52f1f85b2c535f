"""Ingest speed, memory and size on disk, beside a Python loader on the same file."""

import argparse
import sys
import tempfile
from pathlib import Path

import records
import timing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchdb")
    parser.add_argument("--input", type=Path, help="v3 lines (default: a million synthetic ones)")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        source = args.input or Path(scratch, "records.jsonl")
        if not args.input:
            records.write(source, 5000, range(200))
        with source.open("rb") as lines:
            count = sum(1 for _ in lines)
        sizes = {}

        def load(name: str, *argv: object) -> timing.Cost:
            database = Path(scratch, "results.db")
            cost = timing.run([*argv, database])
            sizes[name] = database.stat().st_size
            database.unlink()
            return cost

        loader = Path(__file__).with_name("loader.py")
        costs = timing.in_turns(
            {
                "benchdb": lambda: load("benchdb", args.benchdb, "ingest", "-q", source, "--db"),
                "Python": lambda: load("Python", sys.executable, loader, source),
            },
            args.rounds,
        )

    print(f"ingest of {count:,} records, median of {args.rounds} rounds")
    print(f"{'':8} {'CPU s':>7} {'records/CPU s':>14} {'peak MB':>8} {'bytes/record':>13}")
    for name, cost in costs.items():
        rate, size = count / cost.cpu, sizes[name] / count
        print(f"{name:8} {cost.cpu:7.2f} {rate:14,.0f} {cost.peak_mb:8.0f} {size:13.0f}")
    print(f"benchdb is {costs['Python'].cpu / costs['benchdb'].cpu:.1f} times as fast (target: 5)")


if __name__ == "__main__":
    main()
