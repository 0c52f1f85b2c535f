"""The peer for ingest: what a team writes in an afternoon, with json and executemany.

loader.py RECORDS DATABASE
"""

import json
import sqlite3
import sys
from collections.abc import Iterable, Iterator


def rows(lines: Iterable[str]) -> Iterator[tuple[object, ...]]:
    for line in lines:
        record = json.loads(line)
        benchmark, model, metric = record["benchmark"], record["model"], record["metric"]
        yield (
            record.get("timestamp"),
            record.get("repo"),
            record.get("head_branch"),
            record.get("head_sha"),
            record.get("workflow_id"),
            record.get("job_id"),
            benchmark.get("name"),
            benchmark.get("mode"),
            benchmark.get("dtype"),
            model.get("name"),
            model.get("backend"),
            metric["name"],
            (metric.get("benchmark_values") or [None])[0],
            line,
        )


def main() -> None:
    database = sqlite3.connect(sys.argv[2])
    database.executescript(
        """PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
        CREATE TABLE results (time, repo, branch, sha, workflow, job, benchmark, mode, dtype,
                              model, backend, metric, value, line);"""
    )
    with open(sys.argv[1]) as lines, database:
        database.executemany(f"INSERT INTO results VALUES ({', '.join('?' * 14)})", rows(lines))
    database.close()


if __name__ == "__main__":
    main()
