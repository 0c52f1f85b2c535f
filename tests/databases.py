"""Looking into databases and at their records, for the tests of upkeep and of faults."""

import json
import sqlite3
from collections import Counter
from contextlib import closing

from servers import KEY, SECRET

DATABASE = ".benchdb/results.db"
S3 = {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET}
UPLOAD = ("upload", "--to", "s3://bucket", "--retries", "0")


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def bag(records):
    """Records with their number, in no order."""
    return Counter(json.dumps(record, sort_keys=True) for record in records)


def counts(summary):
    return summary["stored"], summary["already_stored"]
