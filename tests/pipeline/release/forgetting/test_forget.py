import json
import shutil
from dataclasses import replace
from unittest import mock

import polars as pl
import pytest

from personaworlds import ReleaseError, open_release
from personaworlds.pipeline.workdir.layout import RUNNER_LOG_HEADING
from personaworlds.schemas.table import TEXT, USER_ID, Column, Table
from personaworlds.schemas.tables import TABLES
from personaworlds.storage.location import partial_name
from tests import releases
from tests.builds import KEY, OFFLINE, build, parquet_bytes, run
from tests.logs import write
from tests.releases import LONER, LONERS_ITEMS, LONERS_TEXT, TWO_SHARDS, files_with, pseudonym

OTHER_KEY = "another-key-that-is-only-for-tests"


@pytest.fixture
def log(once, small_log):
    return releases.small_out(once, small_log).parent / "log.csv"


@pytest.fixture
def out(once, small_log, tmp_path):
    return releases.copy_of(releases.small_out(once, small_log), tmp_path)


@pytest.fixture
def work(out):
    return out.parent / "out.work"


@pytest.fixture
def quick():
    """Skips the new version's checks, which take most of a run, where they are not the subject."""
    with mock.patch("personaworlds.pipeline.release.forgetting.rewrite.validate", lambda _, manifest: manifest.checks):
        yield


def forget(out, *arguments, status=0, key=KEY):
    result = run("forget", out, *arguments, key=key)
    assert result.status == status, result.err
    assert LONER not in result.out + result.err
    return result


def versions(out):
    return sorted(folder.name for folder in out.iterdir() if folder.is_dir())


def raw_ids(log):
    return pl.read_csv(log, infer_schema=False)["user_id"].unique().sort().to_list()


def test_the_new_version_lacks_the_user_and_nothing_else(out):
    before = parquet_bytes(out / "1.0.0")
    result = forget(out, "--user", LONER)
    old, new, user = open_release(out / "1.0.0"), open_release(out), pseudonym(LONER)

    assert new.version == "2.0.0"
    assert "still in version 1.0.0" in result.out
    assert "exports and evaluation results made earlier" in result.out
    assert parquet_bytes(out / "1.0.0") == before
    for name in (name for name, table in TABLES.items() if table.per_user):
        others = pl.all_horizontal(pl.col("^(user|twin)_id$") != user)
        assert new.polars(name).equals(old.polars(name).filter(others)), name
    assert set(new.polars("items")["item_id"]) == set(new.polars("events")["item_id"].drop_nulls())
    assert files_with(out / "1.0.0", LONERS_TEXT)
    for trace in (user, LONERS_TEXT, pseudonym(LONERS_ITEMS[0], kind="item")):
        assert not files_with(out / "2.0.0", trace)
    counts = new.manifest["counts"]
    assert (counts["dropped"]["forgotten"], counts["users"], counts["tombstones"]) == (23, 6, 1)
    assert new.manifest["tasks"]["users"] == 6
    assert run("validate", out).status == 0

    rewritten = {path for path, content in parquet_bytes(out / "2.0.0").items() if content != before[path]}
    own = {path[-13:] for path in rewritten if "item" not in path and "twins" not in path}
    assert own == {f"{int(user[:8], 16) % 2:05d}.parquet"}


def test_a_twin_and_member_of_the_cohort_leaves_no_trace(out, log):
    old = open_release(out)
    cohort, twins = old.polars("users")["user_id"].to_list(), old.polars("twins")
    user = twins.filter(pl.col("twin_claim_ids").list.len() > 0)["twin_id"][0]
    (raw_id,) = (raw_id for raw_id in raw_ids(log) if pseudonym(raw_id) == user)
    old.manifest["settings"]["tasks"]["users"] = cohort
    (out / "1.0.0/manifest.json").write_text(json.dumps(old.manifest))

    forget(out, "--user", raw_id)
    new = open_release(out)
    for trace in (user, twins.filter(twin_id=user)["twin_claim_ids"].explode().drop_nulls()[0]):
        assert files_with(out / "1.0.0", trace) and not files_with(out / "2.0.0", trace)
    assert new.polars("twins").equals(twins.filter(pl.col("user_id") != user, pl.col("twin_id") != user))
    assert new.manifest["settings"]["tasks"]["users"] == [other for other in cohort if other != user]
    counted = {name: entry["tasks"] for name, entry in new.manifest["tasks"]["types"].items() if entry["tasks"]}
    assert counted == dict(new.polars("questions")["type"].value_counts().iter_rows())
    assert new.manifest["tasks"]["users"] == 6


@pytest.mark.slow
def test_a_later_purge_leaves_the_pseudonym_nowhere_and_the_user_stays_out(out, work, log, quick):
    user = pseudonym(LONER)
    forget(out, "--user", LONER)
    for leftover, start in {
        f"runs/{'a' * 16}/spill/rows/0-0.arrow": "",
        f"cache/replies/bb/{'b' * 64}.json": '{"text": "',
        "bad-rows.csv": "file,line,reason\n",
        "runner.log": RUNNER_LOG_HEADING.decode(),
    }.items():
        write(work / leftover, start + user)
    for copy in (work / "staged", out / ".partial", out / partial_name()):
        shutil.copytree(out / "1.0.0", copy)

    assert "Withdrew version 1.0.0" in forget(out, "--user", LONER, "--purge").out
    assert files_with(out.parent, user) == files_with(out.parent, LONER) == []
    assert [file.name for file in (out / "1.0.0").iterdir()] == ["WITHDRAWN.md"]
    assert versions(out) == ["1.0.0", "2.0.0"]
    with pytest.raises(ReleaseError, match="withdrawn"):
        open_release(out / "1.0.0")
    assert "never used again" in run("build", log, "--out", out, *OFFLINE, "--version", "1.0.0").err

    build(log, out, *TWO_SHARDS)
    assert open_release(out).manifest["counts"]["dropped"]["forgotten"] == 23
    assert not files_with(out, user)

    (work / "tombstones.json").unlink()
    refused = run("build", log, "--out", out, *OFFLINE)
    assert (refused.status, "tombstone" in refused.err) == (2, True)


@pytest.mark.parametrize("step", ["cli.forget.without_users", "release.forgetting.purge._sweep_versions"])
def test_running_again_finishes_an_interrupted_run(out, work, step, quick):
    with mock.patch(f"personaworlds.pipeline.{step}", side_effect=KeyboardInterrupt):
        forget(out, "--user", LONER, "--purge", status=130)
    assert (work / "tombstones.json").exists()
    assert files_with(out, pseudonym(LONER))

    forget(out, "--user", LONER, "--purge")
    assert not files_with(out, pseudonym(LONER))
    assert open_release(out).version == "2.0.0"


def test_references_from_other_users_go_too(out):
    """Another user has the loner as a friend, saw the loner's item trend, and is asked about it."""
    release, user, item = open_release(out), pseudonym(LONER), pseudonym(LONERS_ITEMS[0], kind="item")
    events = release.polars("events")
    ad = events.filter(pl.col("user_id") != user, action="see_ad").row(0, named=True)
    other, that_ad = ad["user_id"], (pl.col("user_id") == ad["user_id"]) & (pl.col("seq") == ad["seq"])
    common = events.filter(user_id=other, origin="observed")["item_id"][0]
    friend = Column("friend_id", TEXT, "The friend.", references="users.user_id")
    friends = Table("friends", "truth", "Friends.", ("user_id", "friend_id"), (USER_ID, friend))
    trend = pl.when(that_ad).then(pl.lit(item)).otherwise("item_id")
    releases.put_table(out, TABLES["events"], events.with_columns(item_id=trend))
    releases.put_table(out, friends, {"user_id": [other, other, user], "friend_id": [user, other, other]})
    questions = release.polars("questions")
    unpaired = release.polars("answers", other).filter(pl.col("pair_id").is_null())["task_id"][0]
    options = pl.when(pl.col("task_id") == unpaired).then(pl.lit([common, item])).otherwise("option_item_ids")
    releases.put_table(out, TABLES["questions"], questions.with_columns(option_item_ids=options))
    staying = set(questions.filter(pl.col("user_id") != user)["task_id"]) - {unpaired}

    assert "Upgrade" in forget(out, "--user", LONER, status=2).err
    with releases.defined(friends):
        forget(out, "--user", LONER, "--purge")

    new = open_release(out)
    assert files_with(out, user) == files_with(out, item) == []
    assert new.polars("friends")["friend_id"].to_list() == [other]
    assert set(new.polars("questions")["task_id"]) == set(new.polars("answers")["task_id"]) == staying
    assert new.polars("events").filter(that_ad)["item_id"].to_list() == [None]


def test_a_release_from_before_a_column_was_added(out):
    users = TABLES["users"]
    with releases.defined(replace(users, columns=(*users.columns, Column("later", TEXT, "Added since.")))):
        forget(out, "--user", LONER)
    assert open_release(out).polars("users").shape == (6, len(users.columns))


def test_an_unknown_user_changes_nothing_unless_allowed(out, work, quick):
    assert "--allow-unknown" in forget(out, "--user", LONER + "x", "--purge", status=2).err
    assert "pseudonym" in forget(out, "--user", pseudonym(LONER), status=2).err
    assert "names nobody" in forget(out, "--user", " ", status=2).err
    assert (versions(out), work.exists()) == (["1.0.0"], False)

    forget(out, "--user", LONER + "x", "--allow-unknown", "--purge")
    assert parquet_bytes(out / "1.0.1") == parquet_bytes(out / "1.0.0")
    assert open_release(out).manifest["counts"]["tombstones"] == 1


def test_everyone_can_be_forgotten_from_a_file_that_windows_saved(out, log, tmp_path):
    (tmp_path / "ids.txt").write_text("\r\n".join([*raw_ids(log), "", " stranger "]), "utf-8-sig")
    assert "1 of the ids" in forget(out, "--users-file", tmp_path / "ids.txt", "--purge").err
    assert {entry["rows"] for entry in open_release(out).manifest["tables"].values()} == {0}
    assert run("validate", out).status == run("show", out).status == 0


def test_a_version_under_another_key_is_not_called_clean(out, log, tmp_path, quick):
    assert "key" in forget(out, "--user", LONER, key=OTHER_KEY, status=2).err
    build(log, out, "--allow-new-key", key=OTHER_KEY)

    result = forget(out, "--user", LONER, "--purge", key=OTHER_KEY)
    assert "Version 1.0.0 may still hold them" in result.err
    assert "Withdrew version 2.0.0" in result.out

    (tmp_path / "old.key").write_text(KEY + "\n")
    forget(out, "--user", LONER, "--purge", "--set", f"privacy.key_uri={tmp_path / 'old.key'}", key=OTHER_KEY)
    assert files_with(out, pseudonym(LONER)) == files_with(out, pseudonym(LONER, OTHER_KEY)) == []


def test_a_release_staged_earlier_cannot_bring_the_user_back(out, work, quick):
    shutil.copytree(out / "1.0.0", work / "staged")
    assert "staged release is discarded" in forget(out, "--user", LONER).err
    assert "Nothing is staged" in run("publish", out).err


def test_damage_is_not_passed_on(out):
    manifest = json.loads((out / "1.0.0/manifest.json").read_text())
    manifest["checksums"] = dict.fromkeys(manifest["checksums"], "0")
    (out / "1.0.0/manifest.json").write_text(json.dumps(manifest))
    assert "has changed" in forget(out, "--user", LONER, "--purge", status=1).err
    assert versions(out) == ["1.0.0"]
    assert (out / "1.0.0/manifest.json").exists()


def test_a_version_that_fails_its_checks_is_not_published(out):
    releases.put_table(out, TABLES["contacts"], open_release(out).polars("contacts").clear())
    assert "Nothing was published" in forget(out, "--user", LONER, "--purge", status=1).err
    assert (versions(out), open_release(out).version) == (["1.0.0"], "1.0.0")
