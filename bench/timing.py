"""Timing whole processes, taking turns so that a busy machine slows every contender alike."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_mb: float


def run(argv: Sequence[object]) -> Cost:
    """Exit status 1 is allowed: it is a gate's verdict."""
    start = time.perf_counter()
    clean = {"PATH": os.environ["PATH"], "HOME": os.environ.get("HOME", "/")}
    child = subprocess.Popen([str(a) for a in argv], stdout=subprocess.DEVNULL, env=clean)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, 1):
        raise SystemExit(f"{argv[0]} exited with {child.returncode}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3)


def in_turns(contenders: Mapping[str, Callable[[], Cost]], rounds: int) -> dict[str, Cost]:
    """Each contender's median times and highest memory."""
    costs: dict[str, list[Cost]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            costs[name].append(contender())
    return {
        name: Cost(
            statistics.median(c.wall for c in seen),
            statistics.median(c.cpu for c in seen),
            max(c.peak_mb for c in seen),
        )
        for name, seen in costs.items()
    }
