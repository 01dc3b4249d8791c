import hashlib
import hmac
import json
import shutil
import stat
import subprocess
import sys

import polars as pl
import pyarrow.parquet as pq
import pytest

from personaworlds import open_release
from personaworlds.pipeline.stages import worlds
from personaworlds.schemas.tables import TABLES
from tests import builds

HEADER = "user_id,object_id,interaction_time,interaction_type,object_text\n"
NO_TASKS = ("--set", "tasks.users=0")
ROW = "u1,i1,1775170889,implicit_positive,#Boxing\n"


@pytest.fixture
def one_row(tmp_path):
    (tmp_path / "log.csv").write_text(HEADER + ROW)
    return tmp_path / "log.csv"


@pytest.fixture
def first_version(once, tmp_path):
    """Version 1.0.0 of `one_row`, in `out`."""

    def make(folder):
        (folder / "log.csv").write_text(HEADER + ROW)
        builds.build(folder / "log.csv", folder / "out")

    shutil.copytree(once("one row", make) / "out", tmp_path / "out")


def test_one_user_with_one_row_builds(one_row, tmp_path):
    result = builds.build(one_row, tmp_path / "out")
    release = open_release(tmp_path / "out")
    observed = release.polars("events").filter(origin="observed")

    def pseudonym(text):
        return hmac.new(builds.KEY.encode(), text, hashlib.sha256).hexdigest()[:20]

    assert observed.select("user_id", "item_id").rows() == [(pseudonym(b"user:u1"), pseudonym(b"item:i1"))]
    assert "Published version 1.0.0" in result.out
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == ["1.0.0", "LATEST"]
    assert not (tmp_path / "out.work/runs").exists()
    assert set(release.tables) == set(TABLES)


def test_files_are_zstd_with_the_declared_schema(simulated_out):
    for table in TABLES.values():
        file = pq.ParquetFile(simulated_out / "1.0.0" / table.file(0))
        assert file.schema_arrow.equals(table.schema), table.name
        assert not file.metadata.num_rows or file.metadata.row_group(0).column(0).compression == "ZSTD"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, ["log.csv"]),
        ("user_id,object_id,interaction_type,object_text\nu,i,like,#a\n", ["log.csv", "interaction_time"]),
        (HEADER, ["log.csv", "row"]),
        (HEADER + ",i1,1775170889,implicit_positive,#a\n", ["row"]),
    ],
)
def test_bad_input_exits_2_with_one_message(tmp_path, content, words):
    if content is not None:
        (tmp_path / "log.csv").write_text(content)
    result = builds.run("build", tmp_path / "log.csv", "--out", tmp_path / "out", *builds.OFFLINE)
    assert result.status == 2
    assert result.err.count("error:") == 1 and "Traceback" not in result.err
    assert all(word in result.err for word in words)
    assert not (tmp_path / "out").exists()


def test_every_dropped_row_is_counted_and_bad_ones_are_reported(tmp_path):
    rows = [f"u1,i{n},{1775170889 + n},implicit_positive,#Boxing\n" for n in range(9)]
    (tmp_path / "log.csv").write_text(HEADER + "".join(rows) + rows[0] + "secret,i1,soon,implicit_positive,#a\n")
    builds.build(tmp_path / "log.csv", tmp_path / "out", "--set", "input.max_rows_per_user=7", *NO_TASKS)
    counts = open_release(tmp_path / "out").manifest["counts"]
    assert (counts["rows_in"], counts["rows_kept"]) == (11, 7)
    assert (counts["dropped"].pop("duplicate"), counts["dropped"].pop("too_many_rows")) == (1, 2)
    report = pl.read_csv(tmp_path / "out.work/bad-rows.csv")
    assert report.select("line", "reason").rows() == [(12, *counts["dropped"])]
    assert "secret" not in (tmp_path / "out.work/bad-rows.csv").read_text()


def test_a_first_build_makes_a_private_key_and_later_ones_use_it(one_row, tmp_path):
    first = builds.build(one_row, tmp_path / "out", key=None)
    key = tmp_path / "out.work/key"
    assert str(key) in first.err and key.read_text().strip() not in first.err + first.out
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    assert "up to date" in builds.build(one_row, tmp_path / "out", key=None).out
    assert "up to date" in builds.build(one_row, tmp_path / "out", key=key.read_text().strip()).out


@pytest.mark.parametrize("other", ["another-key-for-the-tests", None])
def test_another_key_is_refused_unless_allowed(one_row, first_version, tmp_path, other):
    refused = builds.run("build", one_row, "--out", tmp_path / "out", *builds.OFFLINE, key=other)
    assert refused.status == 2 and "--allow-new-key" in refused.err
    assert not (tmp_path / "out.work/key").exists()
    assert "2.0.0" in builds.build(one_row, tmp_path / "out", "--allow-new-key", *NO_TASKS, key=other).out


def test_another_embedder_is_refused_unless_allowed(one_row, first_version, tmp_path):
    file = tmp_path / "out/1.0.0/manifest.json"
    manifest = json.loads(file.read_text())
    manifest["fingerprints"]["embedder"] = "another"
    file.write_text(json.dumps(manifest))
    refused = builds.run("build", one_row, "--out", tmp_path / "out", *builds.OFFLINE)
    assert refused.status == 2 and "--allow-new-embedder" in refused.err
    builds.build(one_row, tmp_path / "out", "--allow-new-embedder", *NO_TASKS)


@pytest.mark.parametrize(
    ("arguments", "key", "words"),
    [
        ((), "short", "16"),
        (("--work", "out/work"), builds.KEY, "inside"),
        (("--version", "1.0"), builds.KEY, "three numbers"),
        (("--set", "privacy.key_uri=nowhere"), None, "key_uri"),
    ],
)
def test_bad_usage_is_refused_before_any_work(one_row, tmp_path, monkeypatch, arguments, key, words):
    monkeypatch.chdir(tmp_path)
    result = builds.run("build", one_row, "--out", "out", *arguments, key=key)
    assert result.status == 2 and words in result.err
    assert [file.name for file in tmp_path.iterdir()] == ["log.csv"]


def test_a_dry_run_writes_nothing(one_row, tmp_path):
    assert "Would read" in builds.build(one_row, tmp_path / "out", "--dry-run", key=None).out
    assert [file.name for file in tmp_path.iterdir()] == ["log.csv"]


def test_a_release_that_fails_a_check_is_never_published(one_row, tmp_path, monkeypatch):
    honest = worlds.world_tables

    def with_a_gap(*arguments):
        tables = honest(*arguments)
        return tables | {"events": tables["events"].with_columns(pl.col("session") + 1)}

    monkeypatch.setattr(worlds, "world_tables", with_a_gap)
    result = builds.run("build", one_row, "--out", tmp_path / "out", *builds.OFFLINE)
    assert result.status == 1 and "timeline_order" in result.err and "seq=0" in result.err
    assert not (tmp_path / "out").exists()


def test_a_missed_distribution_warns_unless_it_is_binding(tmp_path):
    rows = [f"u{n},i{n},1775170889,explicit_positive,#Boxing\n" for n in range(20)]
    (tmp_path / "log.csv").write_text(HEADER + "".join(rows))
    arguments = ("build", tmp_path / "log.csv", "--out", tmp_path / "out", *builds.OFFLINE, *NO_TASKS)
    binding = builds.run(*arguments, "--set", "checks.binding=true")
    assert binding.status == 1 and "implicit_share" in binding.err
    lenient = builds.run(*arguments)
    assert lenient.status == 0 and "WARNING: implicit_share" in lenient.err


def test_a_uniqueness_ceiling_fails_the_build(small_log, tmp_path):
    ceiling = ("--set", "privacy.max_unique_share=0.1")
    result = builds.run("build", small_log, "--out", tmp_path / "out", *builds.OFFLINE, *NO_TASKS, *ceiling)
    assert result.status == 1 and "uniqueness_ceiling" in result.err


def test_topics_can_come_from_an_earlier_release(simulated_out, small_log, tmp_path):
    builds.build(small_log, tmp_path / "out", "--set", f"topics.from={simulated_out}", *NO_TASKS)
    earlier, later = open_release(simulated_out), open_release(tmp_path / "out")
    assert (
        later.polars("topics").select("topic_id", "label").equals(earlier.polars("topics").select("topic_id", "label"))
    )
    assert 0 < later.polars("topics")["n_events"].sum() < earlier.polars("topics")["n_events"].sum()
    assert str(simulated_out) not in json.dumps(later.manifest)


def test_help_show_and_sql_stay_clear_of_beam(simulated_out):
    script = f"""
import contextlib, sys
from personaworlds.pipeline.cli.main import main
with contextlib.suppress(SystemExit):
    main(["--help"])
assert not {{"polars", "pyarrow", "pydantic"}} & set(sys.modules)
assert main(["show", {str(simulated_out)!r}]) == main(["sql", {str(simulated_out)!r}, "select 1"]) == 0
assert "apache_beam" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_calendar_entries_added_at_one_instant_clash_in_timeline_order(tmp_path):
    log, out = tmp_path / "log.csv", tmp_path / "out"
    log.write_text(HEADER + "".join(f"u1,i{item},2024-03-04,like,#Boxing\n" for item in range(20_000)))
    builds.build(log, out, *NO_TASKS)
    clashes = pl.read_parquet(out / "1.0.0" / "truth" / "clashes")
    assert len(clashes) > 0
    assert (clashes["seq"] > clashes["other_seq"]).all()
