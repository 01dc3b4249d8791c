import os

import pytest

from personaworlds.pipeline.cli.build_inputs import without_own_output
from personaworlds.pipeline.workdir.folders import Folders
from tests import builds, releases
from tests.builds import OFFLINE, run
from tests.logs import as_csv, write

QUICK = ("--set", "tasks.users=0")


@pytest.fixture
def out(once, small_log, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return releases.copy_of(releases.small_out(once, small_log), tmp_path)


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Builds the log in the current folder, which already has version 1.0.0 in `worlds`."""
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "log.csv", as_csv())
    builds.build("log.csv", "worlds", *QUICK)
    return lambda *flags, log="log.csv": builds.build(log, "worlds", *QUICK, *flags)


def test_the_builds_own_output_is_not_its_input(build, tmp_path):
    write(tmp_path / "worlds.work/bad-rows.csv", "file,line,reason\nlog.csv,2,bad_time\n")
    for log in (".", "**/*.csv", "*"):
        result = build(log=log)
        assert "up to date" in result.out and "that personaworlds wrote" in result.err
    from_the_shell = run("build", *sorted(os.listdir()), "--out", "worlds", *OFFLINE, *QUICK)
    assert "up to date" in from_the_shell.out
    assert "only this build's own output" in run("build", "worlds", "--out", "worlds", *OFFLINE).err


def test_other_outputs_are_passed_over_and_the_users_logs_among_them_are_not(out, tmp_path):
    run("simulate", "--users", 1, "--rows-per-user", 5, "--out", "feed.csv")
    run("eval", out, "--agent", "random", "--limit", 1, "--out", "scores")
    run("export", out, "--format", "personamem-v3", "--users", 1, "--out", "export")
    write(tmp_path / "proj/runs/march/log.csv", as_csv())
    write(tmp_path / "proj/bad-rows.csv", "file,line,reason\n")
    folders = Folders.of("worlds", "proj")
    excluded = {os.path.relpath(place.path) for place in without_own_output(["."], None, folders).exclude}
    assert excluded == {"out/1.0.0", "feed.truth", "scores", "export", "proj/bad-rows.csv"}
    assert without_own_output(["out/1.0.0/world/events"], None, folders) == (["out/1.0.0/world/events"], [])
