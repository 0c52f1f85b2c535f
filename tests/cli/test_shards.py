"""Shards that a runner pool puts on different hardware, or that a commit of the baseline lacks."""

import itertools

import pytest
from support import noisy_run, statuses

SHARDS = {"x": {"a": 100, "c": 100}, "y": {"b": 100, "d": 100}}
PLACES = list(itertools.product(("H1", "H2"), repeat=2))


def run(order, x="H1", y="H1", levels=None, **context):
    """One commit's records. A machine or a level of None leaves that shard or series out."""
    records = []
    for number, (shard, machine) in enumerate((("x", x), ("y", y))):
        own = {name: (levels or {}).get(name, level) for name, level in SHARDS[shard].items()}
        if machine:
            records += noisy_run(
                order,
                {name: level for name, level in own.items() if level},
                noise=0.003,
                machine=machine,
                job_id=10 * order + number + 1,
                benchdb={"shard": shard},
                **context,
            )
    return records


def past(places):
    return [record for order, place in enumerate(places) for record in run(order, *place)]


def absent(verdict):
    return [row["name"].split("/")[1] for row in verdict["series"] if row["gap"] == "absent"]


@pytest.mark.parametrize("place", PLACES)
def test_a_clean_change_passes_wherever_its_shards_land(project, place):
    project.write("benchdb.json", {"rules": [{"match": "b", "required": True}]})
    project.ingest(past(PLACES * 6) + run(30, *place, branch="topic"))
    verdict = project.compare()
    assert [row["status"] for row in verdict["series"]] == ["same"] * 4


def test_each_machine_of_a_matrix_must_have_every_series(project):
    def both(order, levels=None, **context):
        second = [
            r | {"job_id": r["job_id"] + 5} for r in run(order, "H2", None, levels, **context)
        ]
        return run(order, "H1", None, **context) + second

    project.ingest([r for order in range(6) for r in both(order)])
    project.ingest(both(9, {"c": None}, branch="topic"))
    assert absent(project.compare(code=3)) == ["c"]


def test_hardware_that_only_another_shard_has_seen_is_a_gap(project):
    project.ingest(past([("H1", "H1"), ("H2", "H1")] * 3))
    project.ingest(run(9, "H2", "H2", {"b": 300}, branch="topic"))
    (gap,) = project.compare(code=3)["gaps"]
    assert "never measured on this hardware (cpu H2), only on others such as cpu H1" in gap


def test_a_series_that_no_hardware_has_seen_is_only_new(project):
    project.ingest(past(PLACES * 3) + run(20, branch="topic"))
    project.ingest(noisy_run(20, {"e": 1}, machine="H1", branch="topic"))
    assert statuses(project.compare())["e"] == "new"


@pytest.mark.parametrize("last", [None, "H2"])
def test_a_series_is_missed_although_the_base_lacks_its_shard(project, last):
    project.ingest(past([("H1", "H1")] * 6 + [("H1", last)]))
    project.ingest(run(9, levels={"d": None}, branch="topic"))
    assert absent(project.compare(code=3)) == ["d"]


@pytest.mark.parametrize("at_merge", [None, "H2"])
def test_a_merged_accept_file_lasts_until_its_series_is_measured(repo, at_merge):
    def propose(order, level, code=0):
        repo.git("checkout", "-qb", f"topic{order}", "main")
        repo.ingest(run(order, levels={"b": level}, branch=f"topic{order}", commit=repo.commit()))
        verdict = repo.compare(code=code)
        repo.git("checkout", "-q", "main")
        return statuses(verdict)["b"]

    for order in range(8):
        repo.ingest(run(order, commit=repo.commit()))
    repo.run("accept", "b", "--up-to", "60%", "--reason", "intended")
    repo.git("add", "benchdb.accept")
    repo.ingest(run(8, y=at_merge, levels={"b": 150}, commit=repo.commit()))
    assert (propose(9, 150), propose(10, 200, code=1)) == ("accepted", "regressed")
    repo.ingest(run(11, levels={"b": 150}, commit=repo.commit()))
    assert (propose(12, 150), propose(13, 200, code=1)) == ("same", "regressed")
