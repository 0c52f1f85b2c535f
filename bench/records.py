"""Synthetic v3 records for the benchmarks, shaped as PyTorch's uploader writes them."""

import hashlib
import json
import random
from collections.abc import Iterable
from pathlib import Path

SERIES_IN_A_JOB = 500
METRICS = ("latency_ms", "throughput(tokens/sec)", "peak_memory_mb", "speedup", "compile_time_s")
BACKENDS = ("eager", "inductor", "aot_inductor", "cudagraphs")


def case_text(index: int) -> str:
    """Everything from the benchmark up to the opening bracket of the values."""
    case = {
        "benchmark": {
            "name": "synthetic nightly",
            "mode": "inference",
            "dtype": "bfloat16",
            "extra_info": {"device": "cuda", "batch_size": 2 ** (index // 20 % 8)},
        },
        "model": {
            "name": f"network_{index // 20}",
            "type": "generated model",
            "backend": BACKENDS[index // 5 % 4],
            "origins": ["bench"],
        },
    }
    name = METRICS[index % 5]
    return f'{json.dumps(case)[1:-1]}, "metric": {{"name": "{name}", "benchmark_values": ['


def job_text(branch: str, commit: int, job: int, rng: random.Random) -> str:
    sha = hashlib.sha1(f"{branch} {commit}".encode()).hexdigest()
    runner = {
        "name": "cuda",
        "type": "Synthetic GPU 80GB",
        "cpu_info": "x86_64",
        "cpu_count": 64,
        "avail_mem_in_gb": 512,
        "gpu_count": 1,
        "avail_gpu_mem_in_gb": 79,
        "extra_info": {"hostname": f"node-{rng.getrandbits(32):08x}"},
    }
    fields = {
        "timestamp": 1_750_000_000 + 3600 * commit + job,
        "schema_version": "v3",
        "name": f"nightly shard {job}",
        "repo": "example/project",
        "head_branch": branch,
        "head_sha": sha,
        "workflow_id": 10_000_000_000 + commit,
        "run_attempt": 1,
        "job_id": 30_000_000_000 + 100 * commit + job,
        "runners": [runner],
        "dependencies": {"project": {"repo": "example/project", "sha": sha}},
    }
    return json.dumps(fields)[:-1]


def write(path: Path, series: int, commits: Iterable[int], branch: str = "main") -> None:
    """One record for each series and commit, with three samples and 2% noise."""
    cases = [case_text(i) for i in range(series)]
    with path.open("w") as out:
        for commit in commits:
            rng = random.Random(commit)
            for first in range(0, series, SERIES_IN_A_JOB):
                job = job_text(branch, commit, first // SERIES_IN_A_JOB, rng)
                for i, case in enumerate(cases[first : first + SERIES_IN_A_JOB], first):
                    values = ", ".join(repr((10 + i) * rng.gauss(1, 0.02)) for _ in range(3))
                    out.write(f"{job}, {case}{values}]}}}}\n")
