"""The writer's short cuts change nothing: points go in batches, and repeats are tried in order."""

import random
from collections import Counter

import pytest
from support import job, result


def held(project):
    return Counter((r["job_id"], r["model"]["name"]) for r in project.export())


@pytest.mark.parametrize("seed", range(6))
def test_a_run_holds_each_record_as_often_as_any_one_file_did(project, seed):
    rng = random.Random(seed)
    expected, everything = Counter(), []
    for _ in range(3):
        names = []
        for name in ("a.json", "b.json", "c.json"):
            # Often the start of what is stored, in its order; then anything.
            records = everything[: rng.randrange(len(everything) + 1)] + [
                result(rng.choice("xyz"), **job(rng.randrange(2)))
                for _ in range(rng.randrange(1, 4))
            ]
            project.write(name, records)
            names.append(name)
            seen = Counter()
            for record in records:
                key = record["job_id"], record["model"]["name"]
                seen[key] += 1
                if seen[key] > expected[key]:
                    expected[key] += 1
                    everything.append(record)
        project.run("ingest", *names)
        assert held(project) == expected


def test_matches_outlast_the_cache_of_runs(project):
    padding = {"padding": {"version": "x" * 50_000}}
    others = [result(**job(order), dependencies=padding) for order in range(1, 100)]
    same = result("same", **job(0))
    project.ingest([same, same, *others])
    summary = project.ingest([same, *others, same, same])
    assert (summary["stored"], summary["already_stored"]) == (1, 101)


def test_every_kind_of_point_comes_back_from_a_batch(project):
    rng = random.Random(1)
    values = ([1.5], [1, 2.5], [3, 4], ["5", 6], [2**60 + 1], [], [0.1] * 40_000)
    records = []
    for number in range(150):
        chosen = values[-1] if number == 70 else rng.choice(values[:-1])
        record = result(f"m{number}", chosen, **job(number // 140))
        record["timestamp"] = rng.choice([1_700_000_000 + number, 1_700_000_000_123, "2024-01-02"])
        records.append(record)
    project.ingest(records)
    assert sorted(project.export(), key=lambda r: int(r["model"]["name"][1:])) == records
    project.run("db", "check")


def test_the_latest_point_may_be_in_a_run_that_began_earlier(project):
    early, late = job(1), job(2)
    last = early | {"timestamp": late["timestamp"] + 60}
    project.ingest([result("a", 1, **early), result("a", [3, 3], **last), result("a", 2, **late)])
    (series,) = project.series().values()
    assert (series["points"], series["latest"]["value"], series["latest"]["samples"]) == (3, 3, 2)


def test_texts_that_differ_in_a_run_id_keep_what_else_they_say(project):
    records = [result("a", order + 1, info={"run_id": order}, **job(order)) for order in range(4)]
    records[2]["metric"]["extra_info"] = {"unit": "s"}
    project.ingest(records + [result("b", 9, info={"run_id": 0}, **job(0))])
    assert [point["value"] for point in project.json("history", "a")] == [1, 2, 3000, 4]
    assert project.export("suite/a/*") == records


def test_each_case_of_a_file_is_asked_whose_machine_it_names(project):
    ours, theirs = result("a"), result("a", info={"arch": "Some Other GPU"})
    project.ingest([ours, theirs, theirs, ours, theirs, ours])
    stamped = Counter(
        ("runners" in r, bool(r["benchmark"]["extra_info"])) for r in project.export()
    )
    assert stamped == {(True, False): 3, (False, True): 3}
