"""What S3 is asked, and what happens when it refuses."""

import gzip
import random
import time
import zipfile
from io import BytesIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from personaworlds.pipeline.inputs.files import File
from personaworlds.pipeline.inputs.text_file import TextFile
from personaworlds.storage import location, s3
from personaworlds.storage.location import Location
from personaworlds.storage.ownership import Layout, by_name
from tests import builds
from tests.cluster.gateway import gateway_to


@pytest.fixture
def gateway(s3_endpoint):
    with gateway_to(s3_endpoint) as server:
        yield server


@pytest.fixture
def root(gateway, tmp_path):
    return Location.of(gateway.uri(tmp_path.name))


@pytest.mark.parametrize("content", [b"", b"small"])
def test_a_small_file_takes_one_request_for_anything(gateway, root, content):
    file = root / "a/b/c d+é%20.txt"
    assert gateway.during(lambda: file.write_bytes(content)) == ["PUT"]
    assert gateway.during(file.read_bytes) == gateway.during(lambda: file.open().read()) == ["GET"]
    assert file.read_bytes() == file.open().read() == content
    assert gateway.during(file.exists) == ["HEAD"]
    assert gateway.during(root.files) == gateway.during(root.entries) == ["LIST"]
    assert root.files() == [file]
    assert gateway.during(file.delete) == ["DELETE"]
    assert gateway.during(file.is_file) == ["HEAD"]
    with pytest.raises(FileNotFoundError, match="s3://bucket/"):
        file.read_bytes()


def test_a_large_file_goes_up_in_parts_and_is_read_by_range(gateway, root, monkeypatch):
    monkeypatch.setattr(location, "SINGLE_PUT_BYTES", 2 << 20)
    content, file = random.Random(0).randbytes(3 << 20), root / "large"
    assert "POST" in gateway.during(lambda: file.write_bytes(content))
    assert gateway.during(lambda: file.open().read_at(10, 2 << 20)) == ["GET", "GET"]
    assert gateway.during(lambda: file.open().read(4)) == ["GET"]
    assert file.open().read() == file.read_bytes() == content


def test_a_large_parquet_log_is_read(root):
    table = pa.table({"number": np.random.default_rng(0).random(400_000)})
    with (root / "log").writing() as stream:
        pq.write_table(table, stream, row_group_size=100_000)
    with (root / "log").open() as stream:
        assert pq.ParquetFile(stream).read().equals(table)


@pytest.mark.parametrize("batches", [True, False])
def test_our_files_are_listed_and_deleted_together(gateway, root, monkeypatch, batches):
    monkeypatch.setattr(s3, "KEYS_PER_DELETE", 20)
    for path in [*(f"runs/{run}/{part}" for run in range(10) for part in range(3)), "runs/1/mine", "runs/1-/0"]:
        (root / path).write_bytes(b"")
    gateway.refusal = lambda kind, _: 501 if kind == "POST" and not batches else None
    requests = gateway.during(Layout({r"runs/\d+/\d": by_name}).at(root).delete)
    assert [kind for kind in requests if batches or kind != "DELETE"] == ["LIST", "LIST", "POST", "POST", "LIST"]
    assert root.files() == [root / "runs/1-/0", root / "runs/1/mine"]


def test_a_listing_goes_on_past_its_first_page(root):
    for name in "abc":
        (root / name).write_bytes(b"")
    prefix = root.path.partition("/")[2] + "/"
    assert [info.base_name for info in root._s3._listing(root.path, prefix, MaxKeys=2)] == ["a", "b", "c"]


def test_the_markers_of_an_empty_folder_go(root):
    root.fs.create_dir((root / "old/deep").path)
    assert (root / "old").exists() and root.files() == []
    (root / "old").delete_if_empty()
    assert not (root / "old/deep").exists()


@pytest.mark.parametrize("packing", ["plain", "gzip", "zip"])
def test_text_is_read_megabytes_at_a_time(gateway, root, packing):
    text = random.Random(0).randbytes(10 << 20).hex("\n", 50).encode() + b"\n"
    content = gzip.compress(text, 1) if packing == "gzip" else text
    if packing == "zip":
        with zipfile.ZipFile(buffer := BytesIO(), "w") as archive:
            archive.writestr("log", text)
        content = buffer.getvalue()
    (root / "log").write_bytes(content)
    file = File(root / "log", len(content), 0, member="log" if packing == "zip" else "")
    blocks, end = [], len(text) if packing == "plain" else None
    requests = gateway.during(lambda: blocks.extend(TextFile(file, "utf-8").blocks(0, end, 1 << 20, ",")))
    assert "".join(blocks).encode() == text
    assert len(requests) <= len(content) >> 20


def test_both_clients_outlast_a_busy_spell(gateway, root):
    file = root / "file"
    file.write_bytes(b"kept")
    for read in (file.read_bytes, lambda: file.fs.open_input_file(file.path).read()):
        end = time.monotonic() + 8
        gateway.refusal = lambda *_, end=end: 503 if time.monotonic() < end else None
        assert read() == b"kept"


def test_a_store_that_stays_busy_is_named(gateway, root, monkeypatch):
    monkeypatch.setattr(s3, "RETRY_SECONDS", 0.2)
    gateway.refusal = lambda *_: 503
    with pytest.raises(TimeoutError, match=r"SlowDown.*s3://bucket/"):
        (root / "file").read_bytes()


@pytest.mark.parametrize("command", [("export", "--format", "jsonl"), ("report",)])
def test_a_policy_for_one_prefix_is_enough(gateway, root, small_log, tmp_path, command):
    """Under it, AWS also refuses to say that a key is missing."""
    builds.build(small_log, tmp_path / "out")
    prefix = f"{tmp_path.name}/team/"
    gateway.refusal = lambda kind, key: 403 if kind == "HEAD" or (key and not key.startswith(prefix)) else None
    done = builds.run(command[0], tmp_path / "out", *command[1:], "--out", gateway.uri(prefix))
    assert done.status == 0, done.err
    assert len((root / "team").files()) > 6
    assert (root / "team").files()[0].is_file()
