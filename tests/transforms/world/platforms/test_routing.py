import duckdb
import numpy as np
import polars as pl
import pytest

from personaworlds.schemas.checks.sql import sql_files
from personaworlds.schemas.platforms import COMPANION, FEEDS, PLATFORMS
from personaworlds.schemas.vocabulary import Signal
from tests import lives


def routed(log, **settings):
    return lives.world_context(lives.shard_of(log), **settings).observed


@pytest.fixture(scope="module")
def observed():
    return routed(lives.engagements(users=20, rows=1000))


def test_only_positives_leave_the_feeds(observed):
    off_feed = observed.filter(~pl.col("platform").is_in(FEEDS))
    assert off_feed["positive"].all()
    assert off_feed["quotable"].all()
    assert 0.005 < off_feed.height / observed.height < 0.03


def test_fifty_positives_reach_every_platform():
    observed = routed(lives.engagements(users=40, rows=50, signals=[Signal.IMPLICIT_POSITIVE]))
    assert observed.group_by("user").agg(pl.col("platform").n_unique())["platform"].to_list() == [len(PLATFORMS)] * 40


def test_fifty_positives_without_words_reach_them_too():
    shard = lives.shard_of(
        lives.engagements(users=5, rows=50, signals=[Signal.EXPLICIT_POSITIVE]),
        lives.catalogue().with_columns(text=pl.lit("")),
        with_topics=False,
    )
    assert lives.world_context(shard).observed.select("user", "platform").n_unique() == 5 * len(PLATFORMS)


@pytest.mark.parametrize("platform", ["threads", "chatbot", "calendar"])
def test_a_given_platform_overrides_every_rule(platform):
    observed = routed(lives.engagements(users=2).with_columns(platform=pl.lit(platform)))
    assert observed.select("platform", "platform_origin").unique().rows() == [(platform, "given")]


def test_the_release_check_accepts_every_action_on_every_platform():
    log = lives.engagements(users=6, rows=2000)
    observed = routed(log.with_columns(platform=pl.Series(list(PLATFORMS))[np.arange(log.height) % len(PLATFORMS)]))
    database = duckdb.connect()
    database.register("events", observed.with_columns(user_id="user", seq="obs", origin=pl.lit("observed")).to_arrow())
    assert observed.select("platform", "signal").n_unique() == len(PLATFORMS) * 4
    assert database.execute("\n".join(sql_files("personaworlds.schemas.checks")["actions_fit"])).fetchall() == []


def test_rows_without_a_given_platform_are_still_assigned():
    half = pl.when(pl.int_range(pl.len()) % 2 == 0).then(pl.lit(COMPANION))
    observed = routed(lives.engagements(users=2).with_columns(platform=half))
    assert dict(observed["platform_origin"].value_counts().rows()) == {"given": 200, "assigned": 200}


def test_typed_text_is_a_comment_on_a_feed():
    typed = pl.when(pl.int_range(pl.len()) % 3 == 0).then(pl.lit("so true"))
    observed = routed(lives.engagements(users=3).with_columns(user_text=typed))
    assert (observed["action"] == "comment").equals(observed["user_text"].is_not_null())


def main_feed_shares(observed):
    counts = observed.filter(pl.col("platform").is_in(FEEDS)).group_by("user", "topic_id", "platform").len()
    return (
        counts.group_by("user", "topic_id")
        .agg(pl.col("platform").sort_by("len").last(), share=pl.col("len").max() / pl.col("len").sum(), n=pl.sum("len"))
        .filter(pl.col("n") >= 100)
    )


def test_each_interest_leans_to_a_feed_and_no_feed_has_them_all(observed):
    leanings = main_feed_shares(observed)
    assert leanings["share"].mean() > 0.75
    assert leanings.group_by("user").agg(pl.col("platform").n_unique())["platform"].mean() > 2


def test_without_lean_a_session_stays_on_one_feed():
    observed = routed(lives.engagements(users=3, rows=1000), life={"lean": 0}).filter(pl.col("platform").is_in(FEEDS))
    assert observed.select("user", "session", "platform").n_unique() == observed.select("user", "session").n_unique()


def test_users_have_their_own_mix_of_actions(observed):
    watched = observed.filter(signal=Signal.IMPLICIT_POSITIVE, platform="instagram")
    shares = watched.group_by("user").agg(view=(pl.col("action") == "view").mean())["view"]
    assert shares.max() - shares.min() > 0.4


def test_the_logs_apps_are_mapped_and_kept_in_the_events():
    apps = pl.Series(["TikTok", "YouTube", "threads", None]).gather(np.arange(400) % 4)
    shard = lives.shard_of(lives.engagements(users=2).with_columns(platform=apps))
    events = lives.life(shard, input={"platforms": {"TikTok": "instagram", "YouTube": "any"}}).tables["events"]
    given = events.filter(platform_origin="given").select("app", "platform").unique()
    assert sorted(given.rows()) == [("TikTok", "instagram"), ("threads", "threads")]
    assert events.filter(app="YouTube", platform_origin="assigned").height == 100
    assert events.filter(origin="generated")["app"].count() == 0
