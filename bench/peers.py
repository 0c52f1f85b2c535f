"""The other ways to keep v3 records, as command lines. None validates or looks for repeats."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHDB = Path(os.environ.get("BENCHDB_CHDB", "/nonexistent")).resolve() / "node_modules"

Loader = Callable[[Sequence[Path], Path], list[object]]  # from files of records to a database

# The candidate's series, and their values at the baseline's last 50 commits. No statistics.
FETCH = """
WITH keyed AS (
    SELECT head_branch, head_sha, timestamp, metric.benchmark_values AS samples,
           hash(benchmark, model, metric.name, runners[1].type) AS series
    FROM results),
recent AS (
    SELECT head_sha FROM results WHERE head_branch = 'main'
    GROUP BY head_sha ORDER BY max(timestamp) DESC LIMIT 50)
SELECT count(*), sum(samples[1]) FROM keyed
WHERE head_sha IN (FROM recent)
  AND series IN (SELECT series FROM keyed WHERE head_branch <> 'main')
"""


def duckdb(files: Sequence[Path], database: Path) -> list[object]:
    names = ", ".join("'" + str(path).replace("'", "''") + "'" for path in files)
    return ["duckdb", "-bail", database, "-c", f"CREATE TABLE results AS FROM read_json([{names}])"]


def duckdb_fetch(database: Path) -> list[object]:
    return ["duckdb", "-bail", "-readonly", database, "-c", FETCH]


def chdb(files: Sequence[Path], database: Path) -> list[object]:
    schema = HERE.parent / "sql/clickhouse/single.sql"
    return ["env", f"NODE_PATH={CHDB}", "node", HERE / "chdb_load.js", schema, *files, database]


def python(files: Sequence[Path], database: Path) -> list[object]:
    return [sys.executable, HERE / "loader.py", *files, database]


def find() -> dict[str, Loader]:
    """Those that are installed. Says how to get the others."""
    found: dict[str, Loader] = {}
    if shutil.which("duckdb"):
        found["DuckDB"] = duckdb
    else:
        print("no DuckDB: put duckdb on PATH; conda-forge has it as duckdb-cli")
    if shutil.which("node") and (CHDB / "chdb").is_dir():
        found["chdb"] = chdb
    else:
        print("no chdb: run .ci/install-clickhouse.sh DIR, and set BENCHDB_CHDB=DIR")
    return found | {"Python": python}
