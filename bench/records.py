"""Synthetic v3 records for the benchmarks, shaped as PyTorch's uploader writes them."""

import hashlib
import json
import random
from collections.abc import Iterable, Iterator
from enum import Enum
from pathlib import Path

REPO = "example/project"
SERIES_IN_A_JOB = 500
METRICS = ("latency_ms", "throughput(tokens/sec)", "peak_memory_mb", "speedup", "compile_time_s")
BACKENDS = ("eager", "inductor", "aot_inductor", "cudagraphs")


class Shape(Enum):
    PLAIN = "plain"  # about 950 bytes, with three values
    DATED = "dated"  # each record has its own timestamp
    INDUCTOR = "inductor"  # as TorchInductor's: one value, and 3 KB of flags in extra_info
    PARTIAL = "partial"  # the same as TorchInductor writes them, with no commit or machine
    RESTLESS = "restless"  # with an id of the run, so that no two cases have one text


def flags(model: str) -> dict[str, object]:
    """Most are off. A few name the model, so that the text differs from one model to the next."""
    values = (False, None, False, False, 30, False, None, False, ["^$"], False, "default", False)
    settings = {f"option_no_{n}": values[n % len(values)] for n in range(104)}
    return settings | {"only": model, "output": f"/var/lib/ci/reports/{model}.csv"}


def case_text(index: int, shape: Shape) -> str:
    """Everything from the benchmark up to the opening bracket of the values."""
    model = f"network_{index // 20}"
    extra_info: dict[str, object] = {"device": "cuda", "batch_size": 2 ** (index // 20 % 8)}
    if shape not in (Shape.PLAIN, Shape.DATED):
        extra_info |= flags(model) | {"backend": BACKENDS[index // 5 % 4]}
    if shape == Shape.RESTLESS:
        extra_info["run_id"] = "RUN"
    case = {
        "benchmark": {
            "name": "synthetic nightly",
            "mode": "inference",
            "dtype": "bfloat16",
            "extra_info": extra_info,
        },
        "model": {
            "name": model,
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
        "schema_version": "v3",
        "name": f"nightly shard {job}",
        "repo": REPO,
        "head_branch": branch,
        "head_sha": sha,
        "workflow_id": 10_000_000_000 + commit,
        "run_attempt": 1,
        "job_id": 30_000_000_000 + 100 * commit + job,
        "runners": [runner],
        "dependencies": {"project": {"repo": REPO, "sha": sha}},
    }
    return json.dumps(fields)[1:-1]


def level(index: int, commit: int) -> float:
    """One series in fifty steps up or down every 400 commits."""
    return (10 + index) * (1.2 if index % 50 == 49 and (commit + index) // 400 % 2 else 1)


def lines(
    series: int, commits: Iterable[int], branch: str = "main", shape: Shape = Shape.PLAIN
) -> Iterator[str]:
    """One record for each series and commit, with 2% noise."""
    cases = [case_text(i, shape) for i in range(series)]
    samples = range(3 if shape in (Shape.PLAIN, Shape.DATED) else 1)
    for commit in commits:
        rng = random.Random(commit)
        for first in range(0, series, SERIES_IN_A_JOB):
            number = first // SERIES_IN_A_JOB
            job, start = job_text(branch, commit, number, rng), 1_750_000_000 + 3600 * commit
            for i, case in enumerate(cases[first : first + SERIES_IN_A_JOB], first):
                mean, time = level(i, commit), start + number
                if shape == Shape.DATED:
                    time += i - first
                elif shape == Shape.RESTLESS:
                    case = case.replace("RUN", f"{commit}-{i}")
                values = ", ".join([repr(rng.gauss(mean, 0.02 * mean)) for _ in samples])
                context = "" if shape == Shape.PARTIAL else f'"timestamp": {time}, {job}, '
                yield f"{{{context}{case}{values}]}}}}\n"


def write(
    path: Path,
    series: int,
    commits: Iterable[int],
    branch: str = "main",
    shape: Shape = Shape.PLAIN,
) -> None:
    with path.open("w", buffering=1 << 20) as out:
        out.writelines(lines(series, commits, branch, shape))
