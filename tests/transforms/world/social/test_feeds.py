from datetime import timedelta

import polars as pl

from personaworlds.transforms.world.social import feeds
from tests import lives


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
    seen = context.observed.join(context.shard.items, on="item")
    assert dated.height == shown.height > 30
    assert (dated["ts"].dt.date() - dated["day"]).is_between(timedelta(days=1), timedelta(days=7)).all()
    assert shown.join(seen, on=["user", "item_id"]).is_empty()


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
    first_seen = context.observed.group_by("user", "topic_id").agg(seen=pl.col("ts").min())
    assert posts.events.join(first_seen, on=["user", "topic_id"]).select((pl.col("seen") < pl.col("ts")).all()).item()
    assert posts.citations.is_empty()
    assert set(posts.items["creator"]) <= set(context.contacts["name"])
