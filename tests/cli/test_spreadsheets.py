"""No cell of any CSV can become a formula."""

import csv
import io
import re

import pytest
from support import job, result

FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(1+1)", " =1+1", "\t=1+1", "\r=1+1", '",=1+1', "a\n=1+1"]
COMMANDS = [
    "compare --baseline=-1+1 --candidate=+1+1",
    "changes --branch=-1+1",
    "calibrate --branch=-1+1",
    "fleet check =1+1",
    "list series",
    "list runs",
    "history *",
    "upload --dry-run --to=s3://bucket/=1+1",
    "time --name==1+1 --runs=2 -- true",
]


def cells_of(text):
    rows = list(csv.reader(io.StringIO(text, newline="")))
    assert len({len(row) for row in rows}) == 1
    return [cell for row in rows for cell in row]


def is_formula(cell):
    return bool(re.match(r" *[-=+@\t\r]", cell)) and not re.fullmatch(r"-[\d.]+(e[-+]?\d+)?", cell)


@pytest.fixture
def spiked(project):
    """Every field that a record names is a formula."""
    records = []
    for order in range(31):
        context = job(order, "-1+1" if order < 30 else "+1+1", name="@1+1", repo="=1+1")
        host = "=1+1" if order == 30 else f"={order % 6}+1+1"
        context["runners"] = [{"name": "=1+1", "type": "=1+1", "extra_info": {"hostname": host}}]
        for name in FORMULAS:
            value = (1 if order < 15 else 2) + order % 3 / 100
            record = result(name, value, name, name, {name: name}, **context)
            record["metric"]["extra_info"] = {"unit": name, "better": "lower"}
            records.append(record)
    project.ingest(records)
    return project


def test_no_cell_is_a_formula(spiked):
    for command in COMMANDS:
        first, *rest = command.split()
        done = spiked.start(first, "--format=csv", *rest)
        text = done.stdout.buffer.read().decode()
        done.communicate()
        cells = cells_of(text)
        assert any("1+1" in cell for cell in cells), command
        assert not [cell for cell in cells if is_formula(cell)], command
