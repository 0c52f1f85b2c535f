"""What must hold of any input, tried on inputs that are drawn from fixed seeds."""

import gzip
import json
import random
import struct
from collections import Counter

import pytest
from databases import bag
from support import history, job, noisy_run, result, sha

LETTERS = 'ab Z09_/.,:=*"\\\b\t\n\r\x00\x1b\x7féµ\u2028\ufeff語😀'
NUMBERS = "0 -0 -0.0 1.0 1E2 1e-7 2.50 0.30000000000000004 9007199254740993 5e-324 1e308".split()


def text(rng):
    return "".join(rng.choices(LETTERS, k=rng.randrange(1, 12)))


def number(rng):
    """As it is spelt."""
    (double,) = struct.unpack("d", rng.randbytes(8))
    spellings = [
        rng.choice(NUMBERS),
        str(rng.getrandbits(rng.choice([4, 40, 53, 54, 64, 90]))),
        repr(double) if abs(double) < 1e300 else "7",
        repr(rng.lognormvariate(0, 5)),
        f"{rng.uniform(-100, 100):.{rng.randrange(20)}f}",
    ]
    return Spelt(rng.choice(spellings))


class Spelt(str):
    pass


def anything(rng, depth):
    size = range(rng.randrange(4))
    kinds = [lambda: text(rng), lambda: number(rng), lambda: rng.choice([True, False, None])]
    if depth:
        kinds.append(lambda: [anything(rng, depth - 1) for _ in size])
        kinds.append(lambda: {text(rng): anything(rng, depth - 1) for _ in size})
    return rng.choice(kinds)()


def any_record(rng):
    def sample():
        odd = [str(number(rng)), None, Spelt("NaN"), Spelt("-Infinity"), Spelt("1e999")]
        return rng.choice(odd) if rng.random() < 0.05 else number(rng)

    times = [1_700_000_000 + rng.randrange(10**6), 1_700_000_000_123, "2024-02-29T23:59:59+01:00"]
    record = result(text(rng), [sample() for _ in range(rng.choice([1, 1, 2, 3, 70]))], text(rng))
    record["benchmark"]["extra_info"] = {text(rng): anything(rng, 3)}
    context = job(rng.randrange(3), timestamp=rng.choice(times), unknown=anything(rng, 2))
    return record | {key: value for key, value in context.items() if rng.random() < 0.9}


def spell(rng, value):
    """In any order, and with any spacing."""
    gap = rng.choice(["", "", " ", "\n  ", "\r\n\t"])
    if isinstance(value, dict):
        items = rng.sample(list(value.items()), len(value))
        return "{" + ",".join(f"{gap}{spell(rng, k)}:{gap}{spell(rng, v)}" for k, v in items) + "}"
    if isinstance(value, list):
        return "[" + f",{gap}".join(spell(rng, item) for item in value) + gap + "]"
    return value if isinstance(value, Spelt) else json.dumps(value, ensure_ascii=rng.random() < 0.5)


def exact(texts):
    """JSON values: whole numbers with every digit, and the others as doubles."""

    def real(spelling):
        value = float(spelling)
        return int(value) if value.is_integer() else value

    return bag(json.loads(one, parse_float=real) for one in texts)


@pytest.mark.parametrize("seed", range(4))
def test_every_record_comes_back_as_the_value_that_it_was(project, seed):
    rng = random.Random(seed)
    texts = [spell(rng, any_record(rng)) for _ in range(150)]
    framed = ["\n".join(texts), "[" + ",".join(texts) + "]"][seed % 2]
    project.write("in", [framed.encode(), gzip.compress(framed.encode("utf-16"))][seed % 3 == 0])
    read = ("ingest", "--mode", "partial", "--input-format", "v3")
    assert project.json(*read, "in")["stored"] == len(texts)
    project.run("db", "merge", ".benchdb/results.db", "--db", "merged.db")
    exported = project.run("export").stdout
    assert exact(exported.split("\n")[:-1]) == exact(texts)
    assert project.run("export", "--db", "merged.db").stdout == exported
    assert project.json(*read, "-", stdin=exported)["stored"] == 0


@pytest.mark.parametrize("seed", range(4))
def test_however_records_arrive_each_is_there_as_often_as_in_one_file(project, seed):
    rng = random.Random(seed)
    pool = [result(m, v, **job(order)) for order in range(4) for m in "ab" for v in (1, 2.5)]
    held = {"a.db": Counter(), "b.db": Counter()}
    for step in ["ingest"] * 2 + rng.choices(["ingest", "merge", "prune"], [3, 2, 1], k=10):
        ours, theirs = sorted(held, key=lambda name: (bool(held[name]), rng.random()))
        if step == "ingest":
            records = rng.choices(pool, k=rng.randrange(1, 20))
            project.ingest(records, "--db", ours)
            held[ours] |= bag(records)
        elif step == "merge":
            project.run("db", "merge", theirs, "--db", ours)
            held[ours] |= held[theirs]
        else:
            commit = sha(rng.randrange(4))
            project.run("db", "prune", "--sha", commit, "--db", ours)
            held[ours] = Counter({r: n for r, n in held[ours].items() if commit not in r})
        assert bag(project.export("--db", ours)) == held[ours]
    for name in held:
        project.run("db", "check", "--db", name)


def any_story(rng):
    """A history and a candidate, with changes of every size, so that some are near the line."""
    levels = {f"m{i}": rng.lognormvariate(0, 3) for i in range(16)}
    noise = rng.choice([0.005, 0.03, 0.1])
    changes = {m: rng.choice([0, 0, rng.gauss(0, 4 * noise), 0.7]) for m in levels}
    moved = {m: level * max(0.1, 1 + changes[m]) for m, level in levels.items()}
    records = history(rng.choice([1, 4, 12, 40]), levels, noise=noise)
    for attempt in range(1, rng.choice([2, 3])):
        records += noisy_run(50, moved, noise, branch="topic", attempt=attempt)
    return records


def judged(project, database):
    verdict = project.compare("--baseline", "main", "--db", database, code=None)
    rows = {row["id"]: row for row in verdict["series"]}
    statuses = {name: row["status"] for name, row in rows.items()}
    figures = {(name, key): row[key] for name, row in rows.items() for key in ("change", "noise")}
    return verdict["verdict"], verdict["rerun"], statuses, figures


@pytest.mark.parametrize("seed", range(8))
def test_a_verdict_depends_on_neither_order_nor_unit(project, seed):
    rng = random.Random(seed)
    records = any_story(rng)
    project.ingest(records, "--db", "plain.db")
    *verdict, figures = judged(project, "plain.db")
    rng.shuffle(records)
    for part in range(3):
        project.write(f"parts/{part}.json", records[part::3])
    project.run("ingest", "parts", "--db", "shuffled.db")
    assert judged(project, "shuffled.db") == (*verdict, figures)
    for record in records:
        unit, factor = rng.choice([("ns", 1e6), ("us", 1e3), ("ms", 1), ("s", 1e-3)])
        (value,) = record["metric"]["benchmark_values"]
        record["metric"] = {"name": f"latency_{unit}", "benchmark_values": [value * factor]}
    project.ingest(records, "--db", "scaled.db")
    assert judged(project, "scaled.db") == (*verdict, pytest.approx(figures))
