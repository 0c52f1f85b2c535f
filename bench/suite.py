"""Running a suite for its figures alone."""

import json
import subprocess
from typing import Any

Case = dict[str, Any]


def run_suite(benchdb: str, *words: str) -> list[Case]:
    command = [benchdb, "run", *words, "--output", "/dev/null", "--format", "json", "--quiet"]
    cases: list[Case] = json.loads(subprocess.check_output(command))
    return cases


def find(cases: list[Case], start: str) -> Case:
    return next(case for case in cases if case["name"].startswith(start))
