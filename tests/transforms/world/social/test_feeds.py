from datetime import timedelta

import polars as pl

from personaworlds.transforms.world.social import feeds
from tests import lives

EVENT = ["user", "seq"]


def test_directives_ask_for_more_of_likes_and_less_of_dislikes(world):
    comments = world["directives"].join(world["claims"].claims, on=["user", "claim_id"]).join(world["messages"], EVENT)
    assert set(comments.select("polarity", "direction").rows()) == {("like", "more"), ("dislike", "less")}
    assert comments["text"].str.starts_with("@ai ").all()
    labelled = comments.join(lives.topics(), on="topic_id")
    assert labelled.select(pl.col("text").str.contains("(?i)" + pl.col("label")).all()).item()


def test_trending_items_trended_on_an_earlier_day_and_are_new_to_the_user():
    context = lives.world_context(lives.shard_of(lives.engagements(users=30, days=60)), life={"volume": 0.6})
    shown = feeds.trending(context).events.select("user", "ts", "item_id")
    dated = shown.join(context.shard.population.trending, on="item_id")
    seen = context.observed.join(context.shard.items, on="item")
    assert dated.height == shown.height > 30
    assert (dated["ts"].dt.date() - dated["day"]).is_between(timedelta(days=1), timedelta(days=7)).all()
    assert shown.join(seen, on=["user", "item_id"]).is_empty()


def test_a_post_from_a_trip_names_the_city(world):
    posts = world["messages"].filter(action="post").join(world["storylines"], EVENT, "anti")
    away = posts.join(world["stays"].filter("away"), on="user").filter(pl.col("ts").is_between("from_ts", "to_ts"))
    assert away.height > 5
    assert away.select(pl.col("text").str.contains(pl.col("city"), literal=True).all()).item()


def test_friends_keep_to_their_own_topics_and_to_some_of_the_users(world):
    topical = world["post_topics"].filter(action="see_friend_post")
    likes = world["claims"].claims.filter(polarity="like").select("user", topic_id=pl.col("topic_ids").list.first())
    assert 0.3 < topical.join(likes, on=["user", "topic_id"], how="semi").height / topical.height < 0.85
    own = topical.join(likes, on=["user", "topic_id"], how="anti").group_by("user", "contact_id")
    assert own.agg(pl.n_unique("topic_id"))["topic_id"].max() == 1 < own.len()["len"].max()
    assert not {"see_friend_post", "see_ad", "receive_message"} & set(world["citations"]["action"])
