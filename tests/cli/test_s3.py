"""Uploads to a real S3 server, read back by another client."""

import gzip
import json
import shutil
import uuid

import boto3
import pytest
import servers
from support import FIXTURES, job, result, sha

pytestmark = pytest.mark.skipif(not shutil.which("weed"), reason="needs SeaweedFS (weed) on PATH")


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    with servers.seaweedfs(tmp_path_factory.mktemp("s3")) as url:
        yield url


class Bucket:
    def __init__(self, endpoint):
        self.name = f"bench-{uuid.uuid4().hex}"
        self.to = ["--to", f"s3://{self.name}"]
        self.client = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=endpoint,
            aws_access_key_id=servers.KEY,
            aws_secret_access_key=servers.SECRET,
        )
        self.client.create_bucket(Bucket=self.name)

    def read(self):
        objects = {}
        for entry in self.client.list_objects_v2(Bucket=self.name).get("Contents", []):
            reply = self.client.get_object(Bucket=self.name, Key=entry["Key"])
            assert (reply["ContentEncoding"], reply["ContentType"]) == ("gzip", "application/json")
            text = gzip.decompress(reply["Body"].read())
            objects[entry["Key"]] = [json.loads(line) for line in text.splitlines()]
        return objects


@pytest.fixture
def bucket(project, endpoint):
    project.env |= {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": servers.KEY,
        "AWS_SECRET_ACCESS_KEY": servers.SECRET,
    }
    return Bucket(endpoint)


def test_files_arrive_under_their_own_names_with_the_same_values(project, bucket):
    source = (FIXTURES / "v3/awkward.jsonl").read_text().splitlines()[:5]
    name = "a b+c=(é),:%.json"
    project.write(f"out/{name}", "\n".join(source))
    project.run(
        "upload", "out", "--to", f"s3://{bucket.name}/team", env=project.actions(sha(1), run=7)
    )
    ((key, records),) = bucket.read().items()
    assert key == f"team/v3/example/project/7/50000000007/{name}"
    assert len(records) == len(source)
    for line, record in zip(source, records):
        assert json.loads(line).items() <= record.items() and record["head_sha"] == sha(1)


def test_pending_results_arrive_once(project, bucket):
    project.record(1)
    project.record(2)
    for _ in range(2):
        project.run("upload", *bucket.to)
    assert list(bucket.read().values()) == [project.export()]


def test_the_same_lines_from_another_database_are_already_there(project, bucket):
    project.write("a.json", [result(**job(1))])
    found = [project.json("upload", "a.json", *bucket.to, "--db", db) for db in ("a.db", "b.db")]
    assert [d["status"] for (d,) in found] == ["sent", "already there"]
    assert len(bucket.read()) == 1


def test_machines_that_race_for_one_key_all_land(project, bucket):
    for i in range(6):
        project.write(f"{i}/a.json", [result(value=i)])
    children = [project.start("upload", i, *bucket.to, "--db", f"{i}.db") for i in range(6)]
    outputs = [child.communicate() for child in children]
    assert [child.returncode for child in children] == [0] * 6, outputs
    found = [record["metric"]["benchmark_values"][0] for (record,) in bucket.read().values()]
    assert sorted(found) == list(range(6))


def test_a_wrong_secret_leaves_results_safe_and_pending(project, bucket):
    project.write("a.json", [result()])
    done = project.run(
        "upload", "a.json", *bucket.to, env={"AWS_SECRET_ACCESS_KEY": "bad-key"}, code=2
    )
    assert "SignatureDoesNotMatch" in done.stderr and "bad-key" not in done.stderr
    assert bucket.read() == {}
    project.run("upload", *bucket.to)
    ((key, records),) = bucket.read().items()
    assert key.endswith("/a.json") and records == project.export()
