"""The SQL checks hold every built release to its tables. These tests cover what the checks cannot see."""

from dataclasses import replace
from datetime import timedelta

import polars as pl
import pytest

from personaworlds.schemas.platforms import FEEDS
from personaworlds.schemas.tables.storylines import Role, Source
from personaworlds.transforms.world.context import clock
from personaworlds.transforms.world.context.standing_facts import as_texts, with_skills
from personaworlds.transforms.world.scripts.library import category_numbers
from personaworlds.transforms.world.scripts.needs import BITS
from tests import lives

SIDE_STORIES = ("confidence", "errand")


def stories(steps):
    return steps.group_by("user", "storyline_id", "kind", "source", "claim_id").agg(
        start=pl.min("ts"), end=pl.max("ts"), platforms=pl.n_unique("platform")
    )


@pytest.fixture(scope="module")
def told(world):
    return stories(world["storylines"].filter(~pl.col("source").is_in(SIDE_STORIES)))


def test_every_user_has_overlapping_stories_on_three_platforms(world, told):
    assert told.filter(pl.col("platforms") >= 3)["user"].n_unique() == 60
    overlaps = told.sort("start").select((pl.col("start") < pl.col("end").shift()).over("user"))
    assert overlaps.to_series().mean() > 0.4
    assert set(world["storylines"]["source"]) == set(Source) and set(world["storylines"]["role"]) == set(Role)
    assert told["kind"].n_unique() >= 40 and not told.select("user", "kind").is_duplicated().any()


def test_a_story_of_a_like_runs_while_it_is_active_or_after_it_has_ended(world, told):
    states = told.drop_nulls("claim_id").join(world["claims"].states, on="claim_id")
    holds = (pl.col("valid_from") <= pl.col("start")) & (pl.col("end") < pl.col("valid_to")).fill_null(True)
    found = states.filter(holds)
    assert len(found) == told["claim_id"].count()
    assert set(found.select("source", "state").rows()) == {
        *(("like", "active"), ("new_like", "active"), ("ended_like", "faded"))
    }


def test_no_other_story_goes_on_during_a_trip(world):
    trips = world["stays"].filter("away").select("user", "from_ts", "to_ts")
    during = world["storylines"].join(trips, on="user").filter(pl.col("ts").is_between("from_ts", "to_ts"))
    assert len(trips) > 10 and set(during["source"]) - {"confidence"} == {"trip"}


def test_a_hard_time_has_no_posts_no_other_story_and_no_evening_out(world):
    hard = world["episodes"].select("user", "from_ts", "to_ts")

    def during(rows, at="ts"):
        return rows.join(hard, on="user").filter(pl.col(at).is_between("from_ts", pl.col("to_ts") + timedelta(days=1)))

    assert len(hard) > 5 and during(world["events"].filter(action="post")).is_empty()
    assert set(during(world["storylines"])["source"]) == {"episode"}
    entries = world["calendar"].join(world["calendar_entries"].select("entry_id", "driver"), on="entry_id")
    assert set(during(entries.filter(kind="social"), "starts_at")["driver"]) <= {"storyline", "engagement"}


def test_a_day_that_a_story_names_is_the_day_of_its_entry():
    life = lives.life(lives.shard_of(lives.engagements(users=150, rows=1100, days=20)))
    quiz = life.tables["storylines"].filter(kind="quiz_night").select("user", "seq", "role")
    said = life.tables["messages"].join(quiz, on=["user", "seq"]).filter(pl.col("text").str.contains("community hall"))
    entries = life.tables["calendar"].join(quiz.filter(role="plan"), on=["user", "seq"])
    zones = life.tables["stays"].unique("user", keep="first").select("user", "timezone")
    found = said.select("user", "text").join(entries, on="user").join(zones, on="user")
    local = found["starts_at"] + pl.select(clock.seconds(pl.lit(clock.utc_offsets(found, "starts_at")))).to_series()
    assert len(found) >= 3 and set(local.dt.strftime("%H:%M")) == {"19:30"}
    assert all(day in text for day, text in zip(local.dt.strftime("%A"), found["text"], strict=True))


def test_some_facts_change_and_the_rest_stay(world):
    facts = world["standing_facts"].drop("valid_from", "valid_to", "seq")
    changes = facts.select(pl.sum_horizontal(pl.exclude("user") != pl.exclude("user").shift()))
    is_change = world["standing_facts"]["seq"].is_not_null()
    assert set(changes.to_series().filter(is_change)) == {1}


def test_stories_use_the_feed_on_which_the_user_writes_to_that_friend(world):
    sent = world["events"].filter(pl.col("action").is_in(["send_message", "receive_message"]))
    assert sent.group_by("user", "contact_id").agg(pl.n_unique("platform"))["platform"].max() == 1
    assert set(sent["platform"]) == set(FEEDS)


@pytest.mark.parametrize(("rate", "episodes"), [(0, 0), (1, 12)])
def test_the_episode_rate_is_obeyed(rate, episodes):
    tables = lives.life(chats={"episode_rate": rate}).tables
    said = tables["chats"].join(tables["episodes"], on="episode_id").join(tables["messages"], on=["user", "seq"])
    cued = said.group_by("user", "seq").agg(pl.col("text").str.contains("(?i)" + pl.col("cue")).any())
    assert len(tables["episodes"]) == episodes and len(cued) >= 3 * episodes and cued["text"].all()


def test_a_long_life_goes_back_before_the_log_and_repeats_no_story_soon():
    shard = lives.shard_of(lives.engagements(users=3))
    chosen = shard.users["user_id"][1]
    shard = replace(shard, population=replace(shard.population, long_lived=(chosen,)))
    tables = lives.life(shard, tasks={"history_tokens": 500_000}).tables
    assert (tables["profiles"]["n_generated"] > 3000).to_list() == [False, True, False]
    assert tables["events"].filter(user=1)["ts"].max() < lives.START + timedelta(days=30)
    steps = tables["storylines"].filter(user=1).join(tables["events"], on=["user", "seq"])
    gaps = stories(steps).sort("start").select(pl.col("start").diff().over("kind")).to_series().drop_nulls()
    assert len(gaps) > 5 and gaps.min() > timedelta(days=90)


def test_a_fan_of_baking_is_a_confident_cook_and_a_fan_of_tennis_need_not_be():
    beginner = BITS["cooking", "beginner"] | BITS["pet", "cat"]
    people = pl.DataFrame({"facts": [beginner] * 2}, {"facts": pl.UInt64})
    likes = pl.DataFrame({"user": [0, 1], "category": ["baking", "tennis"]})
    facts = with_skills(people, likes.with_columns(category_number=category_numbers(pl.col("category"))))["facts"]
    assert as_texts(facts).to_list() == [["pet=cat", "cooking=confident"], ["pet=cat", "cooking=beginner"]]
