import json
import shutil
from datetime import timedelta

import polars as pl
import pytest

from personaworlds import ReleaseError, open_release
from personaworlds.schemas.tables import TABLES


@pytest.fixture(scope="module")
def release(simulated_out):
    return open_release(simulated_out)


@pytest.fixture(scope="module")
def user(release):
    return release.polars("claims")["user_id"].mode().min()


def test_a_table_is_the_same_through_arrow_polars_and_duckdb(release):
    assert release.version == "1.0.0"
    assert release.duckdb().sql("FROM claims").pl().equals(release.polars("claims"))
    assert release.arrow("claims").num_rows == release.manifest["tables"]["claims"]["rows"] > 0


def test_a_world_shows_nothing_from_its_time_on(release, user):
    events = release.polars("events", user)
    as_of = events["ts"][len(events) // 2]
    world = release.world(user, as_of)
    assert world.events["seq"].equals(events.filter(pl.col("ts") < as_of)["seq"])
    assert world.messages["seq"].max() <= world.events["seq"].max()
    assert set(world.items["item_id"]) == set(world.events["item_id"].drop_nulls())
    assert world.stays["to_ts"][-1] is None
    for frame in (world.events, world.messages, world.items):
        assert not {"origin", "platform_origin", "writer"} & set(frame.columns)
    chats = world.events.filter(pl.col("platform").is_in(["chatbot", "companion"]))
    assert len(chats) == chats["item_id"].null_count() > 0


def test_a_claim_appears_with_its_first_state_and_without_hindsight(release, user):
    first = release.polars("claim_states", user).sort("valid_from").row(0, named=True)
    assert release.world(user, first["valid_from"] - timedelta(microseconds=1)).claims.is_empty()
    world = release.world(user, first["valid_from"])
    assert first["claim_id"] in world.claims["claim_id"]
    assert not {"dynamics", "horizon", "effect", "q_value", "expected_end"} & set(world.claims.columns)
    assert world.evidence["ts"].max() < first["valid_from"]


def test_the_calendar_is_folded(release):
    changes = release.polars("calendar").join(release.polars("events"), on=["user_id", "seq"])
    removal = changes.filter(op="removed").row(0, named=True)
    before, after = (
        release.world(removal["user_id"], removal["ts"] + timedelta(microseconds=wait)).calendar for wait in (0, 1)
    )
    assert before["entry_id"].to_list().count(removal["entry_id"]) == 1
    assert removal["entry_id"] not in after["entry_id"]


def test_one_user_is_read_from_one_shard(simulated_out, user, tmp_path):
    copy = shutil.copytree(simulated_out / "1.0.0", tmp_path / "copy")
    for table in TABLES.values():
        if table.per_user:
            (copy / table.file(1 - int(user[:8], 16) % 2)).unlink()
    world = open_release(copy).world(user)
    assert all(len(frame) for frame in (world.events, world.messages, world.items, world.claims, world.evidence))


def test_a_folder_whose_name_looks_like_sql_or_a_pattern_opens(simulated_out, tmp_path):
    for name in ("it's user_id=1", "worlds [old]"):
        copy = shutil.copytree(simulated_out, tmp_path / name)
        assert open_release(copy).duckdb().execute("SELECT count(DISTINCT user_id) FROM users").fetchall() == [(30,)]


def test_mistakes_are_explained(release, tmp_path):
    with pytest.raises(ReleaseError, match="not a release"):
        open_release(tmp_path)
    with pytest.raises(ReleaseError, match=r"no table 'event'.*events"):
        release.arrow("event")
    with pytest.raises(ReleaseError, match="no such user"):
        release.world("0" * 20)
    (tmp_path / "manifest.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(ReleaseError, match=r"format 2.*Upgrade"):
        open_release(tmp_path)
