import json
import logging
import os
import subprocess
import sys
import tempfile
from datetime import UTC, datetime

import duckdb
import polars as pl
import pytest

import personaworlds
from personaworlds import CheckFailure, InputError, Release
from tests import builds

OFFLINE = {"topics.embedder": "lexical"}


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("PERSONAWORLDS_KEY", builds.KEY)


@pytest.fixture(scope="module")
def rows(small_log):
    return pl.read_csv(small_log)


def test_tables_of_every_kind_give_the_files_bytes(rows, small_out, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    first = rows[:200].to_arrow()  # noqa: F841  # DuckDB finds it by its name.
    tables = [
        duckdb.sql("FROM first"),
        rows[200:400].to_arrow(compat_level=pl.CompatLevel.newest()),
        rows[400:500].cast({"interaction_type": pl.Categorical}),
        rows[500:600].lazy(),
        rows[600:].to_pandas(),
    ]
    release = personaworlds.build(tables, tmp_path / "out", settings={"topics": {"embedder": "lexical"}})
    assert isinstance(release, Release) and release.version == "1.0.0"
    assert builds.parquet_bytes(tmp_path / "out/1.0.0") == builds.parquet_bytes(small_out / "1.0.0")
    assert sorted(os.listdir(tmp_path)) == ["out", "out.work"]


def test_it_logs_and_prints_nothing_and_does_not_build_the_same_table_twice(rows, tmp_path, caplog, capsys):
    log, items = rows.drop("object_text"), rows.select("object_id", "object_text").unique(maintain_order=True)
    settings = OFFLINE | {"tasks.users": 0}
    with caplog.at_level(logging.INFO, "personaworlds"):
        personaworlds.build(log, tmp_path / "out", items=items, settings=settings)
        assert any(record.levelname == "WARNING" and "licence" in record.message for record in caplog.records)
        caplog.clear()
        again = personaworlds.build(log, tmp_path / "out", items=items, settings=settings)
    assert caplog.messages == [f"Kept version 1.0.0: {tmp_path / 'out/1.0.0'}"]
    assert again.polars("items").filter(origin="observed")["text"].str.contains("#").all()
    assert capsys.readouterr() == ("", "")


def test_keywords_go_over_the_settings_file_and_a_dry_run_writes_nothing(small_log, tmp_path):
    (tmp_path / "settings.toml").write_text("[claims]\nfdr = 7\n")
    flags = {"config": tmp_path / "settings.toml", "dry_run": True}
    with pytest.raises(InputError, match=r"settings\.toml: claims\.fdr"):
        personaworlds.build(small_log, tmp_path / "out", **flags)
    assert personaworlds.build(small_log, tmp_path / "out", settings={"claims.fdr": 0.01}, **flags) is None
    assert os.listdir(tmp_path) == ["settings.toml"]


TABLE = pl.DataFrame({"who": ["a"], "object_id": ["b"], "time": [datetime(2026, 1, 1, tzinfo=UTC)]})


@pytest.mark.parametrize(
    ("inputs", "flags", "message"),
    [
        ("missing.csv", {}, "missing.csv does not exist"),
        ([], {}, "No input was given"),
        ([{"user_id": 1}], {}, "not dict"),
        (TABLE, {}, "The table has no user_id column"),
        (TABLE.clear(), {}, "The table has no rows"),
        (TABLE, {"settings": {"claims.frd": 0.1}}, "settings: there is no setting claims.frd. Did you mean claims.fdr"),
        (TABLE, {"settings": "settings.toml"}, "Give a TOML file as config"),
        (TABLE, {"workers": 0}, "workers should be a whole number"),
        (TABLE, {"version": "one"}, "three numbers"),
        (TABLE, {"runner": "flink"}, "BuildWorlds"),
    ],
)
def test_bad_arguments_raise_input_error(tmp_path, inputs, flags, message):
    with pytest.raises(InputError, match=message):
        personaworlds.build(inputs, tmp_path / "out", **flags)
    assert os.listdir(tmp_path) == []


def test_a_failed_check_raises_check_failure(small_log, tmp_path):
    settings = OFFLINE | {"tasks.users": 0, "privacy.max_unique_share": 0.01}
    with pytest.raises(CheckFailure, match="uniqueness_ceiling"):
        personaworlds.build(small_log, tmp_path / "out", settings=settings)
    assert not (tmp_path / "out").exists()


# As a notebook does it: inside an event loop, in a script without a guard, and with the current folder on the path.
NOTEBOOK = """
import asyncio, sys
import personaworlds

async def cell():
    release = personaworlds.build(sys.argv[1], "out", settings={"topics.embedder": "lexical"}, runner="DirectRunner")
    print(release.version)

asyncio.run(cell())
"""


def test_it_runs_from_a_folder_that_has_its_own_pipeline_py(small_log, small_out, tmp_path):
    for name in ("pipeline", "schemas", "transforms"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('a module was imported from the current folder')")
    (tmp_path / "notebook.py").write_text(NOTEBOOK)
    done = subprocess.run([sys.executable, "notebook.py", small_log], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "1.0.0\n", done.stderr
    assert builds.parquet_bytes(tmp_path / "out/1.0.0") == builds.parquet_bytes(small_out / "1.0.0")


def test_json_says_whether_anything_was_published(small_log, tmp_path):
    def result(*flags):
        done = builds.run("build", small_log, "--out", tmp_path / "out", *builds.OFFLINE, "--json", *flags)
        return done.status, json.loads(done.out)

    assert result("--dry-run") == (0, {"published": False, "staged": False, "warnings": []})
    status, first = result("--set", "tasks.users=0")
    assert (status, first["published"], first["version"]) == (0, True, "1.0.0")
    assert first["path"] == str(tmp_path / "out/1.0.0") and first["counts"]["users"] == 6
    assert any("licence" in warning for warning in first["warnings"])
    assert result("--set", "tasks.users=0") == (0, first | {"published": False, "warnings": []})
    status, refused = result("--version", "0.1.0")
    assert (status, refused["published"]) == (2, False) and "lower than 1.0.0" in refused["error"]
