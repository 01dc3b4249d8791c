"""What earlier programs wrote and documented, which every later one must honour. Never rebuild or edit `formats/`.

For format N it holds a release (`N`), its work folder (`N.work`), the flags (`N.flags`) and a user's program (`N.py`).
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from personaworlds import open_release
from personaworlds.pipeline.cli.main import main
from personaworlds.schemas.settings import Settings
from personaworlds.transforms.tasks.registry import task_types
from tests import builds

RELEASES = sorted((Path(__file__).parent / "formats").glob("[0-9]"))
AS_OF_VIEWS = ("events", "messages", "items", "calendar", "stays", "contacts", "claims", "evidence")

pytestmark = pytest.mark.parametrize("out", RELEASES, ids=lambda out: out.name)


def test_every_table_and_view_opens(out):
    release = open_release(out)
    assert release.manifest["format"] == int(out.name)
    for name, entry in release.manifest["tables"].items():
        table = release.arrow(name)
        assert (table.num_rows, table.column_names) == (entry["rows"], list(entry["columns"]))
    world, database = release.world(release.polars("claims")["user_id"][0]), release.duckdb()
    for view in AS_OF_VIEWS:
        assert 0 < len(getattr(world, view)) <= len(database.sql(f"FROM {view}_as_of('2100-01-01')").fetchall())


def test_the_commands_read_it(out, tmp_path):
    user = open_release(out).polars("users")["user_id"][0]
    for command in [
        ("validate", out),
        ("show", out, user),
        ("topics", out),
        ("topics", out, "--draft", tmp_path / "overrides.csv"),
        ("sql", out, "FROM topics"),
        *(("study", study, out, "--out", tmp_path / study) for study in ("graph", "quality")),
        ("diff", out, out),
        ("report", out, "--out", tmp_path / "report"),
        ("export", out, "--format", "jsonl", "--out", tmp_path / "jsonl"),
        ("export", out, "--format", "personamem-v3", "--out", tmp_path / "personamem"),
        ("eval", out, "--agent", "oracle", "--out", tmp_path / "scores"),
    ]:
        result = builds.run(*command)
        assert result.status == 0, (command[0], result.err)
    summary = json.loads((tmp_path / "scores/summary.json").read_text())
    assert summary["overall"] == 1 and not summary["errors"] and "voice_post" in summary["by_type"]


def test_a_user_can_be_forgotten(out, tmp_path):
    copy = shutil.copytree(out, tmp_path / "out")
    result = builds.run("forget", copy, "--user", "sim-user-000001")
    assert result.status == 0, result.err
    assert len(open_release(copy).polars("users")) == len(open_release(out).polars("users")) - 1


def test_a_later_build_reuses_its_topics(out, tmp_path):
    old = open_release(out)
    items = old.polars("items").filter(origin="observed").select("item_id", "text")
    log = old.polars("events").filter(origin="observed").join(items, on="item_id")
    names = {"item_id": "object_id", "ts": "interaction_time", "signal": "interaction_type", "text": "object_text"}
    log.select("user_id", *names).rename(names).write_parquet(tmp_path / "log.parquet")
    builds.build(tmp_path / "log.parquet", tmp_path / "new", "--set", f"topics.from={out}")

    new = open_release(tmp_path / "new")
    assert new.polars("topics").select("topic_id", "label").equals(old.polars("topics").select("topic_id", "label"))
    was, now = (
        set(release.duckdb().sql("SELECT text, topic_id FROM items JOIN item_topics USING (item_id)").fetchall())
        for release in (old, new)
    )
    assert len(was & now) >= 0.95 * len(was | now) > 200


def test_a_program_of_that_time_runs_on_the_release_and_its_work_folder(out, tmp_path):
    shutil.copytree(out, tmp_path / "worlds")
    shutil.copytree(out.with_suffix(".work"), tmp_path / "worlds.work")
    command = [sys.executable, out.with_suffix(".py")]
    done = subprocess.run(command, cwd=tmp_path, env=builds.environment(key=None), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_every_flag_is_still_there(out, capsys):
    for line in out.with_suffix(".flags").read_text().splitlines():
        command, flags = line.split(":")
        with pytest.raises(SystemExit):
            main([*command.split(), "--help"])
        assert set(flags.split()) <= set(capsys.readouterr().out.split()), command


def test_every_setting_and_task_type_is_still_there(out):
    manifest = open_release(out).manifest
    Settings.model_validate(manifest["settings"])  # A manifest lists every setting, and an unknown one is refused.
    assert manifest["tasks"]["types"].keys() <= {task_type.name for task_type in task_types()}
