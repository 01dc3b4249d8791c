"""What the program wrote is not read as a log."""

import os

import pytest

from personaworlds.pipeline.building.own_output import OwnOutput
from personaworlds.storage.location import Location
from tests import builds, releases
from tests.builds import OFFLINE, run
from tests.logs import as_csv, write

QUICK = ("--set", "tasks.users=0")


@pytest.fixture
def home(once, small_log, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    releases.copy_of(releases.small_out(once, small_log), tmp_path)
    return tmp_path


def test_the_builds_own_output_is_not_its_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    builds.build(write(tmp_path / "log.csv", as_csv()), "worlds", *QUICK)
    write(tmp_path / "worlds.work/bad-rows.csv", "file,line,reason\nlog.csv,2,bad_time\n")
    for names in (["."], ["**/*.csv"], ["*"], sorted(os.listdir()), ["log.csv", "worlds.work/bad-rows.csv"]):
        result = run("build", *names, "--out", "worlds", *OFFLINE, *QUICK)
        assert "up to date" in result.out and "that personaworlds wrote" in result.err
    for name in ("worlds", "worlds/1.0.0/world/events"):
        result = run("build", name, "--out", "worlds", *OFFLINE)
        assert result.status == 2 and "only files that personaworlds wrote" in result.err


def test_every_commands_output_is_told_from_the_users_logs_among_it(home):
    for command in (
        ("simulate", "--users", 1, "--rows-per-user", 5, "--out", "feed.csv"),
        ("eval", "out", "--agent", "random", "--limit", 1, "--out", "."),
        ("compare", ".", "--plot", "my runs (1).svg"),
        ("export", "out", "--format", "personamem-v3", "--users", 1, "--out", "export"),
        ("export", "out", "--format", "jsonl", "--users", 1, "--out", "histories"),
        ("topics", "out", "--draft", "my topics.csv"),
    ):
        assert run(*command).status == 0
    mine = {"proj/runs/march/log.csv", "proj/bad-rows.csv", "out/1.0.0/world/events/log.csv", "histories/abc.jsonl"}
    for name in mine:
        write(home / name, as_csv())
    own = OwnOutput(["."], None, [])
    assert {os.path.relpath(file.path) for file in Location.of(".").files() if file not in own} == mine | {"feed.csv"}


def test_another_releases_table_is_read_if_it_is_all_that_is_named(home):
    table = "out/1.0.0/world/events"
    part = Location.of(f"{table}/part-00000.parquet")
    for names in ([table], [f"{table}/*.parquet"], [part.path]):
        assert part not in OwnOutput(names, None, [Location.of("new")])
    assert part in OwnOutput(["log.parquet", part.path], None, [Location.of("new")])
