from datetime import timedelta

import polars as pl
import pytest

from personaworlds.transforms.world.calendar import calendar_events
from personaworlds.transforms.world.social import feeds
from personaworlds.transforms.world.social.direct_messages import direct_messages
from tests import lives


@pytest.fixture(scope="module")
def context():
    return lives.context(lives.shard_of(lives.engagements(users=30, days=60)), life={"volume": 0.6})


def names_its_topic(rows, text="text"):
    labelled = rows.join(lives.topics().select("topic_id", "label"), on="topic_id")
    return labelled.select(pl.col(text).str.to_lowercase().str.contains(pl.col("label").str.to_lowercase())).to_series()


def test_directives_ask_for_more_of_likes_and_less_of_dislikes(context):
    generated = feeds.directives(context)
    comments = generated.tables["directives"].with_columns(generated.messages["text"])
    assert set(comments.select("polarity", "direction").rows()) == {("like", "more"), ("dislike", "less")}
    assert comments["text"].str.starts_with("@ai ").all()
    assert names_its_topic(comments).all()


def test_trending_items_trended_on_an_earlier_day_and_are_new_to_the_user(context):
    shown = feeds.trending(context).events.select("user", "ts", "item_id")
    dated = shown.join(context.shard.population.trending, on="item_id")
    met = context.observed.join(context.shard.items, on="item")
    assert dated.height == shown.height > 30
    assert (dated["ts"].dt.date() - dated["day"]).is_between(timedelta(days=1), timedelta(days=7)).all()
    assert shown.join(met, on=["user", "item_id"]).is_empty()


def test_a_post_from_a_trip_names_the_city(context):
    posts = feeds.own_posts(context)
    away = context.with_location(posts.events.select("user", "ts").with_columns(posts.messages["text"])).filter("away")
    assert away.height > 5
    assert away.select(pl.col("text").str.to_lowercase().str.contains(pl.col("city").str.to_lowercase()).all()).item()


def test_friends_post_on_and_off_the_users_likes(context):
    posts = feeds.friends_posts(context, context.people.select("user", n=20))
    likes = context.interests.intervals.filter(polarity="like")
    topical = posts.tables["post_topics"]
    assert 0.3 < topical.join(likes, on=["user", "topic_id"], how="semi").height / topical.height < 0.7
    first_met = context.observed.group_by("user", "topic_id").agg(met=pl.col("ts").min())
    assert posts.events.join(first_met, on=["user", "topic_id"]).select((pl.col("met") < pl.col("ts")).all()).item()
    assert posts.citations.is_empty()
    assert set(posts.items["creator"]) <= set(context.contacts["name"])


def test_close_friends_are_answered_more_often(context):
    threads = direct_messages(context).tables["dm_threads"].join(context.contacts, on=["user", "contact_id"])
    received = threads.filter(opened_by="contact")
    ignored = dict(received.group_by("closeness").agg(pl.col("reply_ref").is_null().mean()).rows())
    assert 0.1 < ignored["close"] < ignored["distant"] < 0.7
    assert set(received.filter(pl.col("reply_ref").is_null())["needs_reply"]) == {True, False}


def test_the_two_parties_take_turns(context):
    messages = direct_messages(context).messages.sort("thread_id", "ts")
    assert messages.select((pl.col("speaker") != pl.col("speaker").shift().over("thread_id")).all()).item()
    assert messages.filter(pl.col("speaker") != "user", pl.col("speaker") != pl.col("contact_id")).is_empty()


def test_calendars_have_every_kind_of_change_and_a_few_clashes(context):
    tables = calendar_events(context).tables
    entries = tables["calendar_entries"]
    assert set(tables["calendar"]["op"]) == {"added", "updated", "removed"}
    assert set(entries["driver"]) == {"routine", "trip", "interest", "engagement"}
    assert (entries["driver"] == "interest").equals(entries["claim_id"].is_not_null())
    assert 0.02 < tables["clashes"].height / entries.height < 0.15


def test_attendees_are_the_contacts_whom_titles_name(context):
    entries = calendar_events(context).tables["calendar"].select("user", "title", contact_id="attendees")
    attended = entries.explode("contact_id").join(context.contacts, on=["user", "contact_id"])
    assert attended.height > 100
    assert attended.select(pl.col("title").str.contains(pl.col("first_name")).all()).item()
