"""src/stats as a shared library whose constants can be changed while it is loaded."""

from __future__ import annotations

import ctypes
import math
import os
import subprocess
import tempfile
from ctypes import POINTER, byref, c_bool, c_double, c_int, c_size_t
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "src"
FOUND_WORSE = 2


# These mirror stats/gate.h and stats/steps.h.
class Series(ctypes.Structure):
    _fields_ = [
        ("history", POINTER(c_double)),
        ("candidate", POINTER(c_double)),
        ("worse", c_int),
        ("countable", c_bool),
        ("min_effect", c_double),
        ("group", c_size_t),
        ("want_limit", c_bool),
    ]


class Input(ctypes.Structure):
    _fields_ = [("series", POINTER(Series))] + [(n, c_size_t) for n in ("count", "runs", "trials")]


class Result(ctypes.Structure):
    _fields_ = [
        ("finding", c_int),
        ("reason", c_int),
        ("rerun", c_bool),
        ("marginal", c_bool),
        *((name, c_double) for name in ("baseline", "candidate", "noise", "limit")),
        ("level_from", c_size_t),
        ("used", c_size_t),
    ]


class Suite(ctypes.Structure):
    _fields_ = [
        ("finding", c_int),
        ("group", c_size_t),
        ("change", c_double),
        ("rerun", c_bool),
        ("marginal", c_bool),
    ]


class Step(ctypes.Structure):
    _fields_ = [
        *((name, c_size_t) for name in ("series", "at", "previous")),
        ("before", c_double),
        ("after", c_double),
        ("drift", c_bool),
    ]


@dataclass
class Verdict:
    worse: set[int]
    unsure: bool  # some suspicion asks for a rerun
    marginal: bool  # it fails, but only on findings that a rerun could overturn


def timings(histories: list[list[float]], trials: list[list[float]] | None = None) -> Input:
    """One group of series in which larger is worse."""
    series = (Series * len(histories))()
    for i, history in enumerate(histories):
        candidate = trials[i] if trials else []
        series[i].history = (c_double * len(history))(*history)
        series[i].candidate = (c_double * len(candidate))(*candidate)
        series[i].worse = 1
        series[i].min_effect = math.nan
    return Input(series, len(histories), len(histories[0]), 0)


class Library:
    def __init__(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            copies = []
            for path in sorted(SOURCE.glob("stats/*.c")):
                copy = Path(folder, path.name)
                copy.write_text(path.read_text().replace("\nstatic const double ", "\ndouble "))
                copies.append(str(copy))
            built = str(Path(folder, "stats.so"))
            flags = ["-std=c11", "-O2", "-shared", "-fPIC", f"-I{SOURCE}", "-o", built]
            subprocess.run([os.environ.get("CC", "cc"), *flags, *copies, "-lm"], check=True)
            self.code = ctypes.CDLL(built)
        self.code.bdb_gate_judge.restype = self.code.bdb_steps_find.restype = c_bool

    def constant(self, name: str) -> c_double:
        return c_double.in_dll(self.code, name)

    def judge(self, data: Input, trials: int) -> Verdict:
        results, suite = (Result * data.count)(), Suite()
        data.trials = trials
        if not self.code.bdb_gate_judge(byref(data), results, byref(suite)):
            raise MemoryError
        worse = {i for i, result in enumerate(results) if result.finding == FOUND_WORSE}
        return Verdict(
            worse=worse,
            unsure=suite.rerun or any(result.rerun for result in results),
            marginal=bool(worse) and all(results[i].marginal for i in worse),
        )

    def steps(self, data: Input) -> list[list[int]]:
        """For each series, the runs at which a step or a drift is reported."""
        steps, count = POINTER(Step)(), c_size_t()
        if not self.code.bdb_steps_find(byref(data), byref(steps), byref(count)):
            raise MemoryError
        found: list[list[int]] = [[] for _ in range(data.count)]
        for i in range(count.value):
            found[steps[i].series].append(steps[i].at)
        self.code.free(steps)
        return found
