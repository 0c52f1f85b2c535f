"""A database with something for each of the dashboard's pages, under names full of markup."""

import random

from support import job, noisy_run, result, sha

EVIL = "<img src=x onerror=window.hacked=1>\"'</script><!--&amp;"
EVIL_BRANCH = f"topic#?&{EVIL}"
EVIL_NODE = f"gpu-5 {EVIL}"
COMMITS, STEP, UPGRADE, LAST_OF_GONE = 40, 25, 12, 30
LONG_NUMBER = 12345678901234567891


def at(order):
    return {
        "runners": [{"name": "cpu", "type": "Model A"}],
        "benchdb": {"parent": sha(order - 1)},
        "dependencies": {
            "torch": {"version": "2.4" if order < UPGRADE else f"2.5{EVIL}"},
            "nightly": {"version": f"dev{order}"},
        },
    }


def levels(order):
    moved = order >= STEP
    found = {EVIL: 150 if moved else 100, "faster": 40 if moved else 80, "steady": 10}
    return found | ({"gone": 5} if order <= LAST_OF_GONE else {})


def main_branch():
    records = []
    for order in range(COMMITS):
        records += noisy_run(order, levels(order), **at(order))
        other = at(order) | {"runners": [{"name": "cpu", "type": "Model B"}]}
        samples = result("steady", [20.5, 20.25 + order % 3 / 100, 19.125], **job(order, **other))
        samples["metric"]["extra_info"] = {"observed": {"serial": LONG_NUMBER}}
        rate = result("tokens", 900 + order % 4, "tokens_per_sec", "llm", **job(order, **at(order)))
        rate["benchmark"]["dtype"] = "bf16"
        records += [samples, rate]
    return records


def topic_branch():
    slower = levels(COMMITS) | {"steady": 30}
    rate = result("tokens", 1800, "tokens_per_sec", "llm")
    rate["benchmark"]["dtype"] = "bf16"
    context = {"branch": EVIL_BRANCH, **at(COMMITS)}
    return [*noisy_run(COMMITS, slower, **context), rate | job(COMMITS, **context)]


def node(name, number, slow=False):
    rng = random.Random(number)
    runner = {"name": "cuda", "type": "GPU X", "extra_info": {"hostname": name}}
    context = job(-50 + number, repo="example/fleet", commit=sha("image"), runners=[runner])

    def check(benchmark, model, value, metric, **info):
        return result(model, value * rng.gauss(1, 0.005), metric, benchmark, info, **context)

    return [
        check("nv", "h2d", 25 if slow else 55, "bandwidth(GB/s)"),
        *(check("gemm", "matmul", s / 10, "tflops", m=s, n=s, k=s) for s in (1024, 2048, 4096)),
    ]


def fleet():
    sound = [r for number in range(5) for r in node(f"gpu-{number}", number)]
    return sound + node(EVIL_NODE, 5, slow=True)


def everything():
    return [*fleet(), *main_branch(), *topic_branch()]
