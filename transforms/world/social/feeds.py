"""Generated events on the feeds: posts by the user and by friends, ads, trending items and `@ai` comments."""

import numpy as np
import polars as pl

from personaworlds.schemas.platforms import FEEDS
from personaworlds.schemas.vocabulary import Polarity
from personaworlds.transforms import keyed_random
from personaworlds.transforms.as_of import join_latest
from personaworlds.transforms.random_choice import below_expr, bernoulli
from personaworlds.transforms.text.tags import lowercase_hashtags_expr
from personaworlds.transforms.world.context import clock
from personaworlds.transforms.world.context.people import quota
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.generated_events import GeneratedEvents, expressed_claims
from personaworlds.transforms.world.platforms.display_fields import account_names, add_display_fields
from personaworlds.transforms.world.platforms.routing import topic_feed, usual_feed
from personaworlds.transforms.world.post_wording import with_contact_voice, with_subject, with_user_voice, word_lines

OWN_POST_LIKE_RATE = 0.6
FRIEND_POST_TOPIC_RATE = 0.6
# The share of ads and friends' posts aimed at a like. The rest take any topic, so being in the feed reveals no like.
TARGETED_LIKE_RATE = 0.4
# How many topics each friend keeps returning to.
HOBBIES = 2
# An item trends for this long after its day.
TRENDS_FOR = "7d"

_on_topic = pl.col("topic_id").is_not_null()
_nth_of_its_kind = pl.int_range(pl.len()).over("user", _on_topic)


def own_posts(context: WorldContext) -> GeneratedEvents:
    times = context.sample_times(quota("posts", 0.5 + pl.col("extraversion")), "post")
    posts = context.with_interest(context.with_location(times), "post")
    on_a_like = ~pl.col("away") & bernoulli(OWN_POST_LIKE_RATE, "post on a like", "ref")
    posts = posts.with_columns(pl.when(on_a_like).then(pl.col("claim_id", "topic_id", "item")))
    posts = with_user_voice(context, with_subject(context, _with_feed(context, posts)))
    rule = pl.when("away").then(pl.lit("post_away")).when(_on_topic).then(pl.lit("post_on_topic"))
    posts = context.with_profile(posts, "job", "name").with_columns(rule=rule.otherwise(pl.lit("post")), creator="name")
    posted = _as_items_and_events(posts.with_columns(shuffle_key="user_seed", shuffle_index=_nth_of_its_kind), "post")
    written = posts.select("user", "ref", "speaker", turn=0).with_columns(posted.items["text"])
    return GeneratedEvents(posted.events, written, expressed_claims(posts), posted.items, posted.tables)


def friends_posts(context: WorldContext, counts: pl.DataFrame) -> GeneratedEvents:
    """`n` posts in each `user`'s feeds. The last comes at the life's end, so that even a few events span all of it."""
    times = context.with_profile(context.sample_times(counts, "friend's post"), "to_ts")
    closing = context.after_waking(times, -clock.log_uniform(clock.MINUTE, clock.HOUR, "closing post"), at="to_ts")
    is_last = pl.col("nth") == pl.col("n") - 1
    times = times.with_columns(ts=pl.when(is_last).then(pl.max_horizontal("ts", closing)).otherwise("ts"))
    posts = context.with_contact(times.drop("to_ts"), "poster")
    hobby = keyed_random.below(HOBBIES, "hobby", posts["ref"].to_numpy())
    topic_key = keyed_random.bits("friend's hobby", keyed_random.hash_pseudonym(posts["contact_id"]), hobby)
    posts = _with_targeted_topic(context, posts.with_columns(topic_key=topic_key), FRIEND_POST_TOPIC_RATE)
    # Friends count down from the end of the user's shuffle, so that no two people tell the same anecdote.
    posts = with_contact_voice(posts.with_columns(shuffle_key="user_seed", shuffle_index=-1 - _nth_of_its_kind))
    rule = pl.when(_on_topic).then(pl.lit("post_on_topic")).otherwise(pl.lit("post"))
    return _as_items_and_events(posts.with_columns(rule=rule, creator="contact_name"), "see_friend_post")


def ads(context: WorldContext) -> GeneratedEvents:
    shown = _with_targeted_topic(context, context.sample_times(quota("ads"), "ad").with_columns(topic_key="ref"), 1.0)
    shop = account_names("shop", shown["ref"].to_numpy())
    return _as_items_and_events(shown.with_columns(rule=pl.lit("ad"), shop=shop, creator=shop), "see_ad")


def trending(context: WorldContext) -> GeneratedEvents:
    """Trending items of the latest earlier day that has any, once each, and none that the user's own log has."""
    hits = context.shard.population.trending.select("day", "item_id").sort("day", "item_id").with_row_index("first")
    days = hits.group_by("day").agg(pl.col("first").min(), n_hits=pl.len())
    times = context.sample_times(quota("trending"), "trending").with_columns(day=pl.col("ts").dt.date())
    shown = join_latest(times, days, at="day", since="day", by=None, strictly_before=True, tolerance=TRENDS_FOR)
    shown = shown.drop_nulls("first")
    hit = shown.select(pl.col("first") + below_expr(pl.col("n_hits"), "hit", "ref")).to_series()
    shown = shown.with_columns(hits["item_id"].gather(hit), topic_id=pl.lit(None, pl.Int64))
    known = context.shard.items.select("item", "item_id").join(shown, on="item_id", how="semi")
    seen = context.observed.select("user", "item").join(known, on="item")
    fresh = shown.join(seen, on=["user", "item_id"], how="anti").sort("user", "nth")
    fresh = fresh.filter(pl.struct("user", "item_id").is_first_distinct())
    return GeneratedEvents(events=_with_feed(context, fresh).with_columns(action=pl.lit("see_trending")))


def directives(context: WorldContext) -> GeneratedEvents:
    """`@ai` comments under an item that the user saw before, at most one for each claim."""
    comments = context.with_interest(context.sample_times(quota("directives"), "directive"), "directive", polarity=None)
    comments = comments.drop_nulls("claim_id").filter(pl.col("claim_id").is_first_distinct())
    seen_on = context.observed["platform"].gather(comments["obs"])
    direction = pl.when(pl.col("polarity") == Polarity.LIKE).then(pl.lit("more")).otherwise(pl.lit("less"))
    comments = _with_feed(context, comments).with_columns(
        platform=pl.when(seen_on.is_in(FEEDS)).then(seen_on).otherwise("platform"),
        action=pl.lit("ai_comment"),
        direction=direction,
        rule="directive_" + direction,
    )
    comments = with_user_voice(context, with_subject(context, comments))
    return GeneratedEvents(
        events=comments,
        messages=comments.with_columns(text=word_lines(comments), turn=0),
        citations=expressed_claims(comments),
        tables={"directives": comments},
    )


def _with_targeted_topic(context: WorldContext, rows: pl.DataFrame, topic_rate: float) -> pl.DataFrame:
    """Gives a share of other people's posts a topic: one of the user's likes, or the one that `topic_key` picks."""
    liked = pl.when(bernoulli(TARGETED_LIKE_RATE, "aimed", "ref")).then("topic_id")
    any_topic = context.interests.seen_topic(rows, "topic_key")
    targeted = context.with_interest(rows, "aim").with_columns(
        topic_id=pl.when(bernoulli(topic_rate, "on a topic", "ref")).then(pl.coalesce(liked, any_topic)),
        item=pl.lit(None, pl.UInt32),
    )
    return with_subject(context, _with_feed(context, targeted))


def _with_feed(context: WorldContext, rows: pl.DataFrame) -> pl.DataFrame:
    """Adds the `platform` on which the user follows the row's topic, or else any of theirs."""
    user_seed, user = context.people["user_seed"].to_numpy(), rows["user"].to_numpy()
    topic = rows["topic_id"].fill_null(-1).to_numpy()
    any_feed = usual_feed(user_seed, user, "feed", rows["ref"].to_numpy())
    feed = np.where(topic >= 0, topic_feed(user_seed, user, topic), any_feed)
    return rows.with_columns(platform=pl.Series(FEEDS, dtype=pl.String)[feed])


def _as_items_and_events(posts: pl.DataFrame, action: str) -> GeneratedEvents:
    """A new item and an event for each post. Its id is as long as a real item's."""
    ref = posts["ref"].to_numpy()
    item_id = keyed_random.opaque_ids("item", ref) + keyed_random.opaque_ids("item's tail", ref).str.head(4)
    posts = posts.with_columns(item_id=item_id, action=pl.lit(action))
    items = add_display_fields(posts.select("item_id")).with_columns(posts["creator"], text=word_lines(posts))
    return GeneratedEvents(
        events=posts,
        items=items.with_columns(tags=lowercase_hashtags_expr(pl.col("text"))),
        tables={"post_topics": posts.filter(_on_topic).select("user", "ref", "topic_id")},
    )
