"""euler on the processor: beside the same code with no vectors, and on two ranks beside one.

python3 bench/euler.py build/benchdb, from the checkout, with two idle cores."""

import os
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from suite import find, run_suite

ROUNDS = 5
CPU = ["euler", "--set=backends=cpu", "--set=steps=40"]


def main(benchdb: str) -> None:
    build = Path(benchdb).resolve().parent
    scalar = build / "scalar"
    make = [
        "make",
        f"BUILD={scalar}",
        "EULER_CFLAGS=-fno-tree-vectorize",
        f"{scalar}/benchdb-euler",
    ]
    subprocess.run(make, check=True, stdout=subprocess.DEVNULL)

    rates = defaultdict(list)
    for _ in range(ROUNDS):
        os.environ["BENCHDB_PARTS"] = str(scalar)
        rates["one rank, no vectors"].append(run_suite(benchdb, *CPU, "--ranks=1")[0]["value"])
        os.environ["BENCHDB_PARTS"] = str(build)
        cases = run_suite(benchdb, *CPU, "--ranks=2")
        rates["one rank"].append(cases[0]["value"])
        for kind in ("strong", "weak"):
            rates[f"two ranks, {kind}"].append(
                find(cases, f"euler/{kind}/cell_updates [cpu, 2")["value"]
            )

    print("| 1024² cells | million updates a second | beside one rank |\n|---|--:|--:|")
    for name, seen in rates.items():
        rate = statistics.median(seen)
        print(f"| {name} | {rate:.1f} | {rate / statistics.median(rates['one rank']):.2f} |")


if __name__ == "__main__":
    main(sys.argv[1])
