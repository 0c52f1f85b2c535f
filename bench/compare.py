"""A whole `benchdb compare`, beside DuckDB doing no more than fetching the same values."""

import argparse
import functools
import shutil
import tempfile
from pathlib import Path

import records
import timing

# The candidate's series, and their values at the baseline's last 50 commits. No statistics.
FETCH = """
WITH keyed AS (
    SELECT head_branch, head_sha, timestamp, metric.benchmark_values AS samples,
           hash(benchmark, model, metric.name, runners[1].type) AS series
    FROM results),
recent AS (
    SELECT head_sha FROM results WHERE head_branch = 'main'
    GROUP BY head_sha ORDER BY max(timestamp) DESC LIMIT 50)
SELECT count(*), sum(samples[1] + samples[2] + samples[3]) FROM keyed
WHERE head_sha IN (FROM recent)
  AND series IN (SELECT series FROM keyed WHERE head_branch <> 'main')
"""


def make_inputs(scratch: Path, series: int) -> list[Path]:
    history, candidate = scratch / f"main-{series}.jsonl", scratch / f"topic-{series}.jsonl"
    records.write(history, series, range(50))
    records.write(candidate, series, [50], "topic")
    return [history, candidate]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchdb")
    parser.add_argument("--input", type=Path, nargs=2, metavar=("MAIN", "CANDIDATE"))
    parser.add_argument("--rounds", type=int, default=15)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        scratch, contenders = Path(folder), {}
        inputs = {"benchdb": args.input or make_inputs(scratch, 5000)}
        if not args.input:
            inputs |= {f"benchdb, {n:,} series": make_inputs(scratch, n) for n in (1250, 20000)}
        for number, (name, paths) in enumerate(inputs.items()):
            options = ["--db", scratch / f"{number}.db", "--no-git", "--quiet"]
            timing.run([args.benchdb, "ingest", *paths, *options])
            command = [args.benchdb, "compare", "--baseline", "main", *options]
            contenders[name] = functools.partial(timing.run, command)

        if shutil.which("duckdb"):
            files, table = [str(path) for path in inputs["benchdb"]], scratch / "peer.duckdb"
            timing.run(["duckdb", table, "-c", f"CREATE TABLE results AS FROM read_json({files})"])
            fetch = ["duckdb", "-bail", "-readonly", table, "-c", FETCH]
            contenders["DuckDB, fetch only"] = functools.partial(timing.run, fetch)
        else:
            print("duckdb is not on PATH, so there is no peer; conda-forge has it as duckdb-cli")
        costs = timing.in_turns(contenders, args.rounds)

    subject = "the given files" if args.input else "5,000 series against 50 commits"
    print(f"compare of {subject}, median of {args.rounds} rounds")
    print(f"{'':24} {'wall ms':>8} {'CPU ms':>8} {'peak MB':>8}")
    for name, cost in costs.items():
        print(f"{name:24} {cost.wall * 1e3:8.0f} {cost.cpu * 1e3:8.0f} {cost.peak_mb:8.0f}")
    if peer := costs.get("DuckDB, fetch only"):
        wall, cpu = costs["benchdb"].wall / peer.wall, costs["benchdb"].cpu / peer.cpu
        print(f"benchdb takes {wall:.2f} of DuckDB's wall time, {cpu:.2f} of its CPU (target: < 1)")


if __name__ == "__main__":
    main()
