"""NVBench's command line and method, on a stand-in GPU that takes a microsecond an element."""

import csv
import json
import subprocess

import pytest
from pytest import approx
from standins import STANDIN, Machine, observed

FAST = ["--min-time", "0.001"]


@pytest.fixture
def axes(project):
    Machine(project)

    def run(*options, code=0, **standin):
        env = {f"STANDIN_{name.upper()}": str(value) for name, value in standin.items()}
        done = project.run(
            "run", "axes", "--format=json", "--", *FAST, *options, code=code, env=env
        )
        return {case["name"][5:]: case for case in json.loads(done.stdout)}

    return run


def alone(project, *options, code=0):
    command = [STANDIN / "benchdb-cuda", "axes", *options]
    env = Machine(project).project.env
    done = subprocess.run(command, cwd=project.path, env=env, capture_output=True, text=True)
    assert done.returncode == code, done.stderr
    return done


def test_the_examples_have_eighteen_states(project):
    Machine(project)
    rows = [line.split() for line in project.run("run", "axes", "--", "--list").stdout.split("\n")]
    states = {row[1]: int(row[2]) for row in rows if row and row[0].isdigit()}
    assert states == {"add_two": 3, "add_float": 12, "add_three": 2, "skipit": 1}
    assert "--max-noise" in project.run("run", "axes", "--", "--help").stdout


def test_the_first_axis_varies_fastest(axes):
    cases = axes("-b", "1", "-a", "elements [pow2] = [4, 6]", "-a", "name=x", "--no-batch")
    assert [name.split("[")[1] for name in cases] == [
        f"v={v} name=x elements={n}, gpu 0]" for n in (16, 64) for v in (0.1, 0.3)
    ]


def test_cold_and_batch_times_and_rates(axes, project):
    cases = axes("-b", "add_three", "-a", "elements=50")
    cold, batch = cases.values()
    assert (cold["value"], batch["value"]) == approx((50, 50))
    assert 20 <= cold["samples"] <= 21 and cold["share_of_peak"] == approx(0.006)
    first, second = map(observed, project.export())
    assert (first["gb_s"], first["items_per_s"], first["sm_mhz"]) == ("0.012", "1e+06", "1")
    assert float(first["cpu_min"]) <= float(first["cpu_median"]) <= float(first["cpu_max"])
    assert int(second["launches"]) * 50 >= 1000


def test_an_option_applies_to_the_latest_benchmark_or_to_all(axes):
    shared = ["-a", "elements=10", "--no-batch", "--stopping-criterion=sample-count"]
    own = ["-b", "add_two", "--target-samples", "33", "-d", "1", "-b", "add_three"]
    cases = axes(*shared, *own, gpus=2)
    assert {name: case["samples"] for name, case in cases.items()} == {
        "add_two/gpu_time [elements=10, gpu 1]": 33,
        "add_three/gpu_time [elements=10, gpu 0]": 100,
        "add_three/gpu_time [elements=10, gpu 1]": 100,
    }


def test_throttled_samples_are_dropped(axes, project):
    one = ["-b", "add_two", "-a", "elements=10", "--throttle-recovery-delay", "0.001"]
    axes(*one, fault="throttle:at_first")
    assert observed(project.export()[0])["throttled_samples"] == "2"
    (case,) = axes(*one, "--timeout", "0.05", fault="throttle:always", code=1).values()
    assert "under 75% of its clock" in case["reason"]
    assert len(axes(*one, "--throttle-threshold", "0", fault="throttle:always")) == 2


def test_a_timeout_keeps_the_samples_and_marks_the_record(axes, project):
    cold = next(iter(axes("-b", "0", "-a", "elements=10", "--timeout", "0").values()))
    assert cold["samples"] == 1 and observed(project.export()[0])["timed_out"] == "true"
    assert observed(project.export()[1])["launches"] == "1"


@pytest.mark.parametrize(
    "options, reason",
    [
        (["-b", "skipit"], "always skips"),
        (["-b", "0", "-a", "elements=10", "--skip-time", "1"], "under --skip-time"),
        (["-b", "0", "-a", "elements=10", "--profile"], "for a profiler"),
        (["-b", "0", "-a", "elements[pow2]=30"], "no room"),
    ],
)
def test_skips(axes, options, reason):
    (case,) = axes(*options, code=3).values()
    assert reason in case["reason"]


@pytest.mark.parametrize(
    "options, message",
    [
        (["-b", "add"], "unknown benchmark 'add'"),
        (["-b", "4"], "unknown benchmark '4'"),
        (["-b", "add_two", "-a", "v=1"], "-a 'v=1': unknown axis"),
        (["-a", "v[pow2]=1"], "only [pow2] may follow"),
        (["-a", "elements"], "expected NAME=VALUES"),
        (["-a", "elements=[1:400]", "-a", "v=[1:400]"], "over 100000 states"),
        (["--max-noise", "low"], "--max-noise 'low': expected a number"),
        (["--stopping-criterion", "soon"], "expected stdrel"),
        (["--timeout"], "--timeout needs a value"),
        (["--fast"], "unknown option '--fast'"),
        (["-d", "7"], "not there"),
        (["--csv", "out.csv"], "--output and --format write the results"),
    ],
)
def test_usage(project, options, message):
    Machine(project)
    assert message in project.run("run", "axes", "--", *options, code=2).stderr


def test_on_its_own_it_prints_a_table_and_writes_files(project):
    files = ["--json", "a.json", "--csv", "a.csv", "--md", "a.md"]
    one = [*FAST, "-b", "add_float", "-a", "elements=40", "-a", "v=1", "-a", "name=*a|b*"]
    assert "40.00 µs" in alone(project, *one, *files).stdout
    (row,) = csv.DictReader((project.path / "a.csv").read_text().splitlines())
    assert (float(row["gpu_median_us"]), float(row["batch_us"])) == approx((40, 40))
    assert "*a|b*" not in (project.path / "a.md").read_text()
    assert project.json("ingest", "--strict", "a.json")["stored"] == 2
    assert (
        len([json.loads(line) for line in alone(project, *one, "--json", "-").stdout.splitlines()])
        == 2
    )
    assert "skipped: this example" in alone(project, "-b", "skipit", code=3).stdout
