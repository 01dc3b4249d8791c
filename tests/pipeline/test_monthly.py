"""`build --continue`, through whole builds. Each also passes every check of a release."""

import json
import os
import shutil
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest

from benchmarks.monthly import kept, logs_by_month
from personaworlds import open_release
from personaworlds.pipeline.workdir.keys import read_key_file
from personaworlds.pipeline.workdir.tombstones import Tombstones
from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.storage.location import Location
from personaworlds.transforms.engagements import anonymize
from personaworlds.transforms.privacy.keys import pseudonyms
from personaworlds.transforms.privacy.times import move_times
from personaworlds.transforms.simulation import FeedSpec, simulate
from tests import builds
from tests.fake_models import fake_server
from tests.fake_writers import sound, using

FORGOTTEN, FORMAT_1 = "sim-user-000003", Path(__file__).parents[1] / "formats/1"
ALL_KEPT = (
    *("Name, home and job", "Friends", "Generated messages, with time and text", "Calendar changes"),
    "Of those, with the same id",
)

user = pl.col("user_id")


def on_a_subject(rows, tag, every):
    """The rows, with one in `every` on an item of its own about `tag`."""
    nth = pl.int_range(pl.len())
    item, text = pl.format(f"{tag}-{{}}", nth), pl.lit(f"#{tag}")
    return rows.with_columns(
        pl.when(nth % every == 0).then(value).otherwise(name).alias(name)
        for name, value in (("object_id", item), ("object_text", text))
    )


@pytest.fixture(scope="module")
def months(tmp_path_factory):
    """Three logs. One user alone is into quokkas. The second month brings curling, a new user and late rows."""
    rows = simulate(FeedSpec(users=10, seed=4, days=90, rows_per_user=700)).rows
    is_early = pl.col("interaction_time") <= next(logs_by_month(rows, 3))["interaction_time"].max()
    theirs, others = rows.filter(user == FORGOTTEN), rows.filter(user != FORGOTTEN)
    rows = [
        on_a_subject(theirs, "quokka", 5),
        others.filter(is_early),
        on_a_subject(others.filter(~is_early), "curling", 40),
    ]
    logs = list(logs_by_month(pl.concat(rows), 3))
    logs[0] = logs[0].filter(user != "sim-user-000007", pl.int_range(pl.len()) % 20 > 0)
    folder = tmp_path_factory.mktemp("months")
    for month, log in enumerate(logs):
        log.write_csv(folder / f"{month}.csv")
    return [folder / f"{month}.csv" for month in range(3)]


@pytest.fixture
def out(simulated_out, tmp_path):
    return shutil.copytree(simulated_out, tmp_path / "out")


def go_on(log, out, *arguments, **options):
    return builds.run("build", log, "--out", out, "--continue", *builds.OFFLINE, *arguments, **options)


def versions(out):
    return sorted(folder.name for folder in out.iterdir() if folder.is_dir())


def assert_kept(old, new, names=ALL_KEPT):
    shares = kept(old, new)
    assert {name: shares[name] for name in names if not 0 < shares[name][0] == shares[name][1]} == {}
    assert len(set(shares["Task ids in both that ask the same"])) == 1


@pytest.mark.slow
def test_three_months_in_a_row_with_a_forget_between_them(months, tmp_path):
    out = tmp_path / "out"
    builds.build(months[0], out, "--continue")
    first = open_release(out)
    assert "continues" not in first.manifest and "quokka" in str(first.polars("topics")["label"].to_list())

    builds.build(months[1], out, "--continue", "--set", "output.shards=2")
    second = open_release(out)
    assert second.manifest["continues"]["version"] == "1.0.0"
    assert_kept(first, second, (*ALL_KEPT, "Topics, with id and name"))
    assert "curling" in second.polars("topics")["label"][len(first.polars("topics")) :]
    assert json.loads(builds.run("diff", out / "1.0.0", out, "--json").out)["settings"]["continues"]["new"] == "1.0.0"

    assert builds.run("forget", out, "--user", FORGOTTEN, "--purge").status == 0
    without = open_release(out)
    builds.build(months[2], out, "--continue", "--set", "output.shards=3")
    third = open_release(out)
    assert (third.version, third.manifest["continues"]["version"]) == ("4.0.0", "3.0.0")
    assert_kept(without, third, ("Name, home and job", "Friends", "Of those, with the same id"))
    same, of = kept(without, third)["Generated messages, with time and text"]
    assert same > 0.99 * of > 1000
    assert sorted(third.polars("users").rows()) == sorted(without.polars("users").rows())
    assert [name for name in third.tables if "quokka" in third.polars(name).write_json().lower()] == []


@pytest.mark.slow
def test_a_rerun_makes_no_version_and_any_run_gives_the_same_bytes(months, tmp_path):
    out, log = tmp_path / "out", shutil.copy(months[1], tmp_path / "log.csv")
    builds.build(months[0], out, "--continue")
    copy = shutil.copytree(out, tmp_path / "copy")
    builds.build(log, out, "--continue")
    made = builds.parquet_bytes(out / "2.0.0")

    rerun = builds.build(log, out, "--continue")
    assert "up to date" in rerun.out and "The log runs" not in rerun.err
    (out / "2.0.0/world/events/part-00000.parquet").unlink()
    builds.build(log, out, "--continue")
    os.utime(log)
    assert "up to date" in builds.build(log, out, "--continue").out
    assert versions(out) == ["1.0.0", "2.0.0"] and builds.parquet_bytes(out / "2.0.0") == made

    pl.read_csv(log).reverse().write_csv(tmp_path / "reversed.csv")
    on_beam = builds.run_program("build", tmp_path / "reversed.csv", "--out", copy, "--continue", *builds.OFFLINE)
    assert on_beam.status == 0 and builds.parquet_bytes(copy / "2.0.0") == made
    assert "start anew" in builds.build(log, out).err


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["privacy.preset=strict", "privacy.preset=public", "tasks.history_tokens=40000"])
def test_other_settings_continue_too(months, tmp_path, setting):
    flags = ("--continue", "--set", setting, "--set", "privacy.crowd=2", "--set", "tasks.users=3")
    for log in months[:2]:
        builds.build(log, tmp_path / "out", *flags)
    assert_kept(open_release(tmp_path / "out/1.0.0"), open_release(tmp_path / "out"), ALL_KEPT[:3])


@pytest.mark.slow
def test_a_language_model_words_only_the_new_month(months, tmp_path):
    out = tmp_path / "out"
    with fake_server(sound) as server:
        flags = (*using(server.url, phrasebook_lines=2, bespoke_users=1), "--set", "topics.min_items=30")
        for log in (*months[:2], months[1]):
            builds.build(log, out, "--continue", "--fresh", *flags)
    old, new = open_release(out / "1.0.0"), open_release(out)
    assert versions(out) == ["1.0.0", "2.0.0"]
    assert_kept(old, new, ("Generated messages, with time and text", "Topics, with id and name"))
    for writer in ("phrasebook", "bespoke"):
        assert 0 < len(old.polars("messages").filter(writer=writer)) < len(new.polars("messages").filter(writer=writer))


@pytest.mark.slow
def test_a_release_of_format_1_is_continued(tmp_path, monkeypatch):
    """Its log is gone, so it is made from the release: with the shifts undone, and items' pseudonyms for their ids."""
    out = shutil.copytree(FORMAT_1, tmp_path / "out")
    key = read_key_file(Location.of(str(shutil.copytree(FORMAT_1.with_suffix(".work"), tmp_path / "out.work") / "key")))
    old, raw_ids = open_release(out), pl.Series([f"sim-user-{n:06d}" for n in range(3)])
    rows = old.polars("events").filter(origin="observed").join(old.polars("items"), on="item_id")
    shifted = move_times(rows.select(user.str.decode("hex"), "ts"), key, PrivacySettings(), dates_only=False)["ts"]
    rows = rows.select(
        user.replace_strict(pseudonyms(raw_ids, "user", key), raw_ids),
        object_id="item_id",
        interaction_time=pl.col("ts") - (shifted - pl.col("ts")),
        interaction_type="signal",
        object_text="text",
    )
    later = rows.with_columns(pl.col("interaction_time") + timedelta(days=28))
    pl.concat([rows, later]).write_parquet(tmp_path / "log.parquet")

    monkeypatch.setattr(anonymize, "pseudonyms_of_distinct", lambda ids, *_: ids.str.decode("hex"))
    result = go_on(tmp_path / "log.parquet", out, key=None)
    assert result.status == 0 and "does not record the scripts" in result.err, result.err
    new = open_release(out)
    assert_kept(old, new, ("Name, home and job", "Friends", "Trips"))
    for name in ("Generated messages, with time and text", "Topics, with id and name"):
        same, of = kept(old, new)[name]
        assert same > 0.9 * of > 0, name


@pytest.mark.slow
def test_a_loss_can_be_allowed_and_warns_without_the_flag(months, tmp_path):
    out, log = tmp_path / "out", tmp_path / "log.csv"
    builds.build(months[0], out)
    copy = shutil.copytree(out, tmp_path / "copy")
    start = pl.col("interaction_time").min() + 10 * 86_400
    pl.read_csv(months[1]).filter(user != FORGOTTEN, pl.col("interaction_time") > start).write_csv(log)
    assert go_on(log, out).status == 2
    assert "lacks" not in builds.build(log, out, "--continue", "--allow-shrink").err
    assert_kept(open_release(out / "1.0.0"), open_release(out), ALL_KEPT[:2])
    assert "WARNING: The log lacks 1 of the 9 users" in builds.build(log, copy).err


def test_the_new_month_alone_is_refused_although_it_is_as_large(simulated_log, out, tmp_path):
    pl.read_csv(simulated_log).with_columns(pl.col("interaction_time") + 40 * 86_400).write_csv(tmp_path / "new.csv")
    rows = open_release(out).manifest["counts"]["rows_kept"]
    Tombstones().plus(pl.Series(["someone else"])).save(Location.of(str(tmp_path / "out.work")))
    result = go_on(tmp_path / "new.csv", out)
    assert result.status == 2 and f"0 of the 30 users and {rows:,} of the {rows:,} rows" in result.err
    assert "--allow-shrink" in result.err and versions(out) == ["1.0.0"]
    assert {stage.name for stage in (tmp_path / "out.work/runs").glob("*/done/*")} == {"ingest", "tidy"}


@pytest.mark.parametrize(
    ("flags", "key", "cure"),
    [
        (("--set", "seed=1"), builds.KEY, "Set seed=0"),
        (("--set", "privacy.preset=strict"), builds.KEY, "Set privacy.preset=standard"),
        (("--set", "privacy.time_step=day"), builds.KEY, "Set privacy.time_step=exact"),
        (("--allow-new-key",), "another-key-that-is-only-for-tests", "Give its key"),
    ],
)
def test_what_the_past_was_written_under_cannot_change(simulated_log, simulated_out, flags, key, cure):
    result = go_on(simulated_log, simulated_out, "--dry-run", *flags, key=key)
    assert result.status == 2 and cure in result.err and "without --continue" in result.err


def test_synthetic_people_cannot_be_continued(simulated_log, tmp_path):
    result = go_on(simulated_log, tmp_path / "out", "--set", "privacy.preset=anonymous")
    assert result.status == 2 and "topics.from" in result.err


def test_damage_is_not_carried_into_a_new_version(simulated_log, out):
    (out / "1.0.0/truth/profiles/part-00001.parquet").write_bytes(b"damaged")
    result = go_on(simulated_log, out)
    assert result.status == 1 and "part-00001.parquet is missing or has changed" in result.err
