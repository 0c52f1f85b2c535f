"""Timing whole processes, taking turns so that a busy machine slows every contender alike."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Optional


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_mb: float
    spread: float = 0  # of the rounds' CPU times, as a fraction of their median


def run(argv: Sequence[object], stdin: Optional[IO[bytes]] = None, verdict: bool = True) -> Cost:
    """With `verdict`, exit status 1 is allowed: it is a gate's."""
    start = time.perf_counter()
    clean = {"PATH": os.environ["PATH"], "HOME": os.environ.get("HOME", "/")}
    child = subprocess.Popen(
        [str(a) for a in argv], stdin=stdin, stdout=subprocess.DEVNULL, env=clean
    )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode and not (verdict and child.returncode == 1):
        raise SystemExit(f"{argv[0]} exited with {child.returncode}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3)


def summarise(rounds: Sequence[Cost]) -> Cost:
    """The median times and the highest memory."""
    cpu = [c.cpu for c in rounds]
    return Cost(
        statistics.median(c.wall for c in rounds),
        statistics.median(cpu),
        max(c.peak_mb for c in rounds),
        (max(cpu) - min(cpu)) / (statistics.median(cpu) or 1),
    )


def in_turns(contenders: Mapping[str, Callable[[], Cost]], rounds: int) -> dict[str, Cost]:
    costs: dict[str, list[Cost]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            costs[name].append(contender())
    return {name: summarise(seen) for name, seen in costs.items()}
