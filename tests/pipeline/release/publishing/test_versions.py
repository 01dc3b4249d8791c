import json
import shutil
from dataclasses import replace

import polars as pl
import pytest

from personaworlds import open_release
from personaworlds.pipeline.release.publishing.publish import publish
from personaworlds.pipeline.release.versions import StoredRelease, Version
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.table import TEXT, USER_ID, Column, Table
from personaworlds.schemas.tables import TABLES
from personaworlds.storage.location import Location
from tests import releases
from tests.builds import OFFLINE, build, run
from tests.releases import TWO_SHARDS

NOTE = Column("note", TEXT, "A note.")


@pytest.fixture
def log(once, small_log):
    return releases.small_out(once, small_log).parent / "log.csv"


@pytest.fixture
def out(once, small_log, tmp_path):
    return releases.copy_of(releases.small_out(once, small_log), tmp_path)


@pytest.fixture
def draft(out):
    return shutil.copytree(out / "1.0.0", out.parent / "draft")


def snapshot(folder):
    return {file: (file.stat().st_mtime_ns, file.read_bytes()) for file in folder.rglob("*") if file.is_file()}


def published(draft, out, named=None):
    return publish(StoredRelease.read(draft), Location.of(out), named).release.manifest.version


def rename_users(draft):
    users = open_release(draft).polars("users")
    releases.put_table(draft, TABLES["users"], users.with_columns(name=pl.lit("Someone Else")))


@pytest.mark.slow
def test_an_unchanged_build_writes_nothing_and_new_credit_is_a_patch(out, log):
    before = snapshot(out)
    assert "1.0.0 is up to date" in build(log, out, *TWO_SHARDS).out
    assert snapshot(out) == before

    result = build(log, out, *TWO_SHARDS, "--set", "source.license=mit")
    assert "states no credit" in result.err
    assert (out / "LATEST").read_text() == "1.0.1\n"
    assert {file: state for file, state in before.items() if file.name != "LATEST"} == snapshot(out / "1.0.0")


def test_added_tables_and_columns_are_minor_and_other_values_major(out, draft):
    users, table = open_release(draft).polars("users").with_columns(note=pl.lit("new")), TABLES["users"]
    releases.put_table(draft, Table("notes", "truth", "Notes.", ("user_id",), (USER_ID, NOTE)), users)
    assert published(draft, out) == "1.1.0"
    releases.put_table(draft, replace(table, columns=(*table.columns, NOTE)), users)
    assert published(draft, out) == "1.2.0"
    releases.put_table(draft, replace(table, columns=(*table.columns, NOTE)), users.with_columns(name="note"))
    assert published(draft, out) == "2.0.0"
    releases.put_table(draft, table, users.with_columns(name="note"))
    assert published(draft, out) == "3.0.0"


def test_a_named_version(out, draft):
    assert published(draft, out, Version(1, 0, 0)) == "1.0.0"
    rename_users(draft)
    with pytest.raises(InputError, match="never changes"):
        published(draft, out, Version(1, 0, 0))
    assert published(draft, out, Version(10, 0, 0)) == "10.0.0"
    with pytest.raises(InputError, match="lower than 10"):
        published(draft, out, Version(9, 0, 0))
    assert open_release(out).version == "10.0.0"


def test_latest_is_mended_after_a_crash(out, draft):
    rename_users(draft)
    published(draft, out)
    (out / "LATEST").write_text("1.0.0\n")
    assert published(draft, out) == open_release(out).version == "2.0.0"


def test_a_newer_format_is_refused_by_every_command(out, log, tmp_path):
    file = out / "1.0.0/manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format": 2}))
    for command in (
        ("validate", out),
        ("diff", out, out),
        ("forget", out, "--user", "1"),
        ("export", out, "--format", "jsonl", "--out", tmp_path / "export"),
        ("build", log, "--out", out, *OFFLINE),
    ):
        result = run(*command)
        assert (result.status, "Upgrade" in result.err) == (2, True), command


@pytest.mark.slow
def test_stage_then_publish(out, log):
    before, staged = snapshot(out), out.parent / "out.work/staged"
    assert "Staged version 2.0.0" in build(log, out, "--stage", "--set", "seed=1").out
    assert snapshot(out) == before
    reviewed = {file.relative_to(staged): content for file, (_, content) in snapshot(staged).items()}

    file = staged / TABLES["users"].file(0)
    file.rename(file.with_suffix(".away"))
    assert run("publish", out).status == 1
    file.with_suffix(".away").rename(file)

    assert "Published version 2.0.0" in run("publish", out).out
    assert {path: (out / "2.0.0" / path).read_bytes() for path in reviewed} == reviewed
    assert "Nothing is staged" in run("publish", out).err


def test_splits_follow_the_pseudonym(simulated_out):
    users = open_release(simulated_out).polars("users")
    for user_id, split in users.select("user_id", "split").iter_rows():
        percentile = int(user_id[8:16], 16) % 100
        assert split == ("train" if percentile < 80 else "validation" if percentile < 90 else "test")
