"""benchdb's own benchmarks, for its own gate: times a few commands and records the results."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import records
import timing

SERIES, COMMITS, ROUNDS = 2000, 50, 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchdb")
    parser.add_argument("results", type=Path, help="a folder")
    args = parser.parse_args()

    def record(model: str, metric: str, *values: float) -> None:
        names = ["--benchmark=benchdb", f"--model={model}", f"--metric={metric}"]
        output = ["--mode=partial", "--quiet", f"--output={args.results / 'benchdb.json'}"]
        numbers = ["--value", *map(str, values)]
        subprocess.run([args.benchdb, "record", *names, *output, *numbers], check=True)

    with tempfile.TemporaryDirectory() as folder:
        past, candidate, db = (Path(folder) / n for n in ("main.jsonl", "topic.jsonl", "a.db"))
        records.write(past, SERIES, range(COMMITS))
        records.write(candidate, SERIES, [COMMITS], "topic")
        commands: dict[str, list[object]] = {
            "ingest": ["ingest", past, candidate],
            "compare": ["compare", "--baseline=main"],
            "changes": ["changes", "--branch=main"],
            "export": ["export"],
        }
        costs: dict[str, list[timing.Cost]] = {name: [] for name in commands}
        for _ in range(ROUNDS):
            db.unlink(missing_ok=True)
            for name, command in commands.items():
                argv = [args.benchdb, *command, "--db", db, "--no-git", "--quiet"]
                costs[name].append(timing.run(argv))
        for name, seen in costs.items():
            record(name, "cpu_time_s", *(cost.cpu for cost in seen))
        record("ingest", "database_size_bytes", db.stat().st_size)


if __name__ == "__main__":
    main()
