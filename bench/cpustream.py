"""cpustream's Triad, beside a plain OpenMP loop built for this very processor."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

ITERATIONS = 30


def run_benchdb(benchdb: str) -> tuple[dict[str, float], dict[str, str]]:
    """Triad's rates, and the settings that the suite chose."""
    argv = [benchdb, "run", "cpustream", "-q", "--set", f"iterations={ITERATIONS}", "-o", "-"]
    results = [json.loads(line) for line in subprocess.check_output(argv).splitlines()]
    triad = {r["metric"]["name"]: r for r in results if r["model"]["name"] == "Triad"}
    rates = {name: statistics.median(r["metric"]["benchmark_values"]) for name, r in triad.items()}
    return rates, triad["bandwidth"]["benchmark"]["extra_info"]


def run_peer(program: Path, settings: dict[str, str]) -> dict[str, float]:
    pinned = {"OMP_NUM_THREADS": settings["threads"], "OMP_PROC_BIND": "spread"}
    argv = [str(program), settings["elements"], str(ITERATIONS)]
    best, median, _ = subprocess.check_output(argv, env=os.environ | pinned).split()
    return {"best_bandwidth": float(best), "bandwidth": float(median)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchdb")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()

    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as scratch:
        peer, source = Path(scratch, "triad"), Path(__file__).with_name("triad.c")
        flags = ["-O3", "-march=native", "-fopenmp"]
        subprocess.check_call([os.environ.get("CC", "cc"), *flags, str(source), "-o", str(peer)])
        for _ in range(args.rounds):
            rates, settings = run_benchdb(args.benchdb)
            ours.append(rates)
            theirs.append(run_peer(peer, settings))

    print(f"Triad, {settings['threads']} threads, {settings['elements']} elements, GB/s")
    for label, metric in (("best", "best_bandwidth"), ("median", "bandwidth")):
        a, b = (statistics.median(r[metric] for r in side) for side in (ours, theirs))
        print(f"{label:6}  benchdb {a:7.2f}  OpenMP {b:7.2f}  ratio {a / b:.2f} (target: 0.95)")


if __name__ == "__main__":
    main()
