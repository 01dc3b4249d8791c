"""A damaged release is named by the commands that read it, and mended by the build that made it."""

import os
import shutil

import polars as pl
import pytest

from personaworlds import ReleaseError, open_release
from tests import builds, releases
from tests.builds import OFFLINE, run
from tests.logs import as_csv, write
from tests.releases import LONER, pseudonym

QUICK = ("--set", "tasks.users=0")
EVENTS = "world/events/part-00000.parquet"


def zero_all_but_the_footer(file):
    content = file.read_bytes()
    footer = content[-8 - int.from_bytes(content[-8:-4], "little") :]
    file.write_bytes(b"PAR1".ljust(len(content) - len(footer), b"\0") + footer)


DAMAGE = {
    "missing": lambda file: file.unlink(),
    "cut short": lambda file: file.write_bytes(file.read_bytes()[:-100]),
    "zeroed inside": zero_all_but_the_footer,
}


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def out(once, small_log, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return releases.copy_of(releases.small_out(once, small_log), tmp_path)


@pytest.mark.parametrize("damage", DAMAGE)
def test_every_reader_names_the_part(out, damage, monkeypatch):
    monkeypatch.setattr("personaworlds.pipeline.cli.damage.MOST_BYTES_CHECKED", 0)
    users = open_release(out).polars("users")["user_id"]
    user, part = next(user for user in users if int(user[:8], 16) % 2), "world/events/part-00001.parquet"
    DAMAGE[damage](out / "1.0.0" / part)
    for command in (
        ("validate", out),
        ("show", out),
        ("show", out, user),
        ("sql", out, "FROM events"),
        ("diff", out, out),
        ("report", out, "--out", "report"),
        ("export", out, "--format", "jsonl", "--out", "export"),
        ("eval", out, "--agent", "recent", "--out", "scores"),
        ("study", "graph", out, "--out", "study"),
        ("serve", out, user, "--as-of", "2026-04-01"),
        ("forget", out, "--user", LONER),
    ):
        result = run(*command)
        assert result.status in (1, 2) and part in result.err, (command[0], result.err)
    with pytest.raises(ReleaseError, match=part):
        open_release(out).polars("events")


def test_a_damaged_topic_table_is_named(out, small_log):
    DAMAGE["cut short"](out / "1.0.0/truth/topics/part-00000.parquet")
    for command in (("topics", out), ("build", small_log, "--out", "new", *OFFLINE, "--set", f"topics.from={out}")):
        result = run(*command)
        assert result.status == 2 and "truth/topics/part-00000.parquet is damaged" in result.err


def test_a_change_that_still_decodes_gets_a_warning(out):
    assert "WARNING" not in run("show", out, pseudonym(LONER)).err
    pl.read_parquet(out / "1.0.0" / EVENTS).head(1).write_parquet(out / "1.0.0" / EVENTS)
    result = run("sql", out, "SELECT count(*) FROM events")
    assert result.status == 0 and f"WARNING: {out}/1.0.0/{EVENTS} is damaged" in result.err


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Builds the log in the current folder, which already has version 1.0.0 in `worlds`."""
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "log.csv", as_csv())
    builds.build("log.csv", "worlds", *QUICK)
    return lambda *flags, log="log.csv": builds.build(log, "worlds", *QUICK, *flags)


def test_a_build_mends_its_version(build, tmp_path):
    out = tmp_path / "worlds"
    whole = contents(out)
    (out / "LATEST").unlink()
    assert "Mended" not in build().err and contents(out) == whole

    DAMAGE["zeroed inside"](out / "1.0.0" / EVENTS)
    shutil.rmtree(out / "1.0.0/truth/claims")
    (out / "1.0.0/views.sql").unlink()
    assert "Mended version 1.0.0" in build().err and contents(out) == whole


@pytest.mark.slow
def test_a_version_without_its_manifest_takes_only_its_own_data(build, tmp_path):
    version = tmp_path / "worlds/1.0.0"
    parts = builds.parquet_bytes(version)
    (version / "manifest.json").unlink()
    assert "in the way" in run("build", "log.csv", "--out", "worlds", *OFFLINE, *QUICK, "--set", "seed=1").err
    build()
    assert builds.parquet_bytes(version) == parts and run("validate", version).status == 0

    (version / EVENTS).unlink()
    assert "Mended" in build("--stage").err and builds.parquet_bytes(version) == parts
    (version / EVENTS).unlink()
    assert "Published version 2.0.0" in build("--set", "seed=1").out


def test_fresh_reads_an_input_that_looks_unchanged(build, tmp_path):
    log = tmp_path / "log.csv"
    before = log.stat()
    log.write_bytes(log.read_bytes().replace(b"007", b"008"))
    os.utime(log, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "up to date" in build().out
    assert "Published version 2.0.0" in build("--fresh").out
