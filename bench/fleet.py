"""fleet check on seeded fleets: python3 bench/fleet.py BENCHDB

Each of 500 nodes has 8 GPUs with 8 checks each, measured once, with a spread of 1%. On every tenth
node, one check of one GPU is 10% slow.
"""

import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator

NODES, GPUS, CHECKS, SPREAD, SLOW = 500, 8, 8, 0.01, 0.9


def records(seed: int) -> Iterator[str]:
    rng = random.Random(seed)
    for node in range(NODES):
        sick = rng.randrange(GPUS * CHECKS) if node % 10 == 0 else None
        runner = {"name": "cuda", "type": "GPU", "extra_info": {"hostname": f"n{node}"}}
        for i in range(GPUS * CHECKS):
            value = rng.gauss(100, 100 * SPREAD) * (SLOW if i == sick else 1)
            record = {
                "benchmark": {"name": "burnin", "extra_info": {"gpu": i % GPUS}},
                "model": {"name": f"check{i // GPUS}"},
                "metric": {"name": "bandwidth", "benchmark_values": [value]},
                "runners": [runner],
            }
            yield json.dumps(record)


def rejected(benchdb: str, seed: int) -> set[int]:
    with tempfile.TemporaryDirectory() as folder:
        common = ["--db", f"{folder}/fleet.db", "--no-git", "--quiet"]
        lines = "\n".join(records(seed))
        subprocess.run([benchdb, "ingest", "-", *common], input=lines, text=True, check=True)
        return {
            node
            for node in range(NODES)
            if subprocess.run(
                [benchdb, "fleet", "check", f"n{node}", *common], capture_output=True
            ).returncode
        }


def main(benchdb: str) -> None:
    sick = set(range(0, NODES, 10))
    print("| seed | slow nodes found | healthy nodes not passed |\n|--:|--:|--:|")
    for seed in (1, 2):
        found = rejected(benchdb, seed)
        caught, wronged = len(found & sick), len(found - sick)
        print(f"| {seed} | {caught} of {len(sick)} | {wronged} of {NODES - len(sick)} |")


if __name__ == "__main__":
    main(sys.argv[1])
