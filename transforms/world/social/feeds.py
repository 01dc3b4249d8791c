"""Generated events on the feeds: posts by the user and by friends, ads, trending items and `@ai` comments."""

import polars as pl

from personaworlds.schemas.platforms import FEEDS
from personaworlds.transforms import keyed_random
from personaworlds.transforms.as_of import join_latest
from personaworlds.transforms.frames import take_rows
from personaworlds.transforms.random_choice import below_expr, bernoulli
from personaworlds.transforms.text.tags import lowercase_hashtags_expr
from personaworlds.transforms.world.context import clock
from personaworlds.transforms.world.context.people import quota
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.generated_events import GeneratedEvents
from personaworlds.transforms.world.platforms.display_fields import account_names, add_display_fields
from personaworlds.transforms.world.platforms.routing import feed_of
from personaworlds.transforms.world.scripts import library
from personaworlds.transforms.world.scripts.script import AD, DIRECTIVE, FRIEND_POST, POST, Occasion
from personaworlds.transforms.world.storylines.course import Course

OWN_POST_LIKE_RATE = 0.6
FRIEND_POST_TOPIC_RATE = 0.7
# A friend keeps to one interest for this many days.
INTEREST_DAYS = 90
# The share of ads and friends' posts aimed at a like. The rest take any topic, so being in the feed reveals no like.
TARGETED_LIKE_RATE = 0.3
HASHTAG_RATE = 0.6
# An item trends for this long after its day.
TRENDS_FOR = "7d"

ACTIONS = {POST: "post", FRIEND_POST: "see_friend_post", AD: "see_ad"}

_on_topic = pl.col("topic_id").is_not_null()
_like_or_everyday = pl.when(_on_topic).then(pl.lit(Occasion.LIKE)).otherwise(pl.lit(Occasion.EVERYDAY))


def own_posts(context: WorldContext, course: Course, in_stories: pl.DataFrame) -> pl.DataFrame:
    """Nobody posts in a hard time."""
    n = quota("posts", 0.5 + pl.col("extraversion"), beside=context.count_by_user(in_stories))
    posts = course.with_situation(context.sample_times(n, "post")).filter(~pl.col("is_low"))
    on_a_like = ~pl.col("away") & bernoulli(OWN_POST_LIKE_RATE, "post on a like", "ref")
    posts = context.with_interest(posts, "post").with_columns(
        pl.when(on_a_like).then(pl.col("claim_id", "topic_id", "item"))
    )
    occasion = pl.when("away").then(pl.lit(Occasion.AWAY)).otherwise(_like_or_everyday)
    return posts.select("user", "ref", "ts", "claim_id", "topic_id", "item", place=pl.lit(POST), occasion=occasion)


def friends_posts(context: WorldContext, counts: pl.DataFrame) -> pl.DataFrame:
    """`n` posts in each `user`'s feeds. The last comes at the life's end, so that even a few events span all of it."""
    times = context.with_profile(context.sample_times(counts, "friend's post"), "to_ts")
    closing = context.after_waking(times, -clock.log_uniform(clock.MINUTE, clock.HOUR, "closing post"), at="to_ts")
    is_last = pl.col("nth") == pl.col("n") - 1
    times = times.with_columns(ts=pl.when(is_last).then(pl.max_horizontal("ts", closing)).otherwise("ts"))
    posts = context.with_friend(times.with_columns(topic_id=pl.lit(None, pl.Int64)), "poster")
    friend_key = keyed_random.hash_pseudonym(context.contacts["contact_id"].gather(posts["friend"]))
    spell = (posts["to_ts"] - posts["ts"]).dt.total_days().to_numpy() // INTEREST_DAYS
    posts = posts.with_columns(topic_key=keyed_random.bits("friend's interest", friend_key, spell))
    posts = _with_targeted_topic(context, posts, FRIEND_POST_TOPIC_RATE)
    # Until the user's log has met a friend's topic, the friend posts about a pastime of the taxonomy.
    on_pastime = ~_on_topic & bernoulli(FRIEND_POST_TOPIC_RATE, "on a topic", "ref")
    return posts.select(
        *("user", "ref", "ts", "topic_id"),
        friend=pl.when("is_aimed").then(context.with_friend(posts, "poster")["friend"]).otherwise("friend"),
        place=pl.lit(FRIEND_POST),
        pastime=pl.when(on_pastime).then(below_expr(len(library.CATEGORIES), "friend's pastime", "topic_key")),
        occasion=pl.when(on_pastime).then(pl.lit(Occasion.LIKE)).otherwise(_like_or_everyday),
    )


def ads(context: WorldContext) -> pl.DataFrame:
    shown = _with_targeted_topic(context, context.sample_times(quota("ads"), "ad").with_columns(topic_key="ref"), 1.0)
    return shown.select("user", "ref", "ts", "topic_id", place=pl.lit(AD), occasion=_like_or_everyday)


def directives(context: WorldContext) -> pl.DataFrame:
    """`@ai` comments under an item that the user saw before, at most one for each claim."""
    comments = context.with_interest(context.sample_times(quota("directives"), "directive"), "directive", polarity=None)
    comments = comments.drop_nulls("claim_id").filter(pl.col("claim_id").is_first_distinct())
    if context.past:
        comments = comments.join(context.past["directives"], on="claim_id", how="anti", maintain_order="left")
    seen_on = context.observed["platform"].gather(comments["obs"])
    return comments.select(
        *("user", "ref", "ts", "claim_id", "topic_id", "item_id"),
        platform=pl.when(seen_on.is_in(FEEDS)).then(seen_on),
        place=pl.lit(DIRECTIVE),
        occasion="polarity",
    )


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
    if context.past:
        shown = shown.join(context.past["events"], on=["user", "item_id"], how="anti")
    fresh = shown.join(seen, on=["user", "item_id"], how="anti").sort("user", "nth")
    fresh = fresh.filter(pl.struct("user", "item_id").is_first_distinct())
    platform = feed_of(context.people["user_seed"].to_numpy(), fresh, "ref")
    return GeneratedEvents(events=fresh.with_columns(platform=platform, action=pl.lit("see_trending")))


def post_events(context: WorldContext, scenes: pl.DataFrame, lines: pl.DataFrame) -> GeneratedEvents:
    """A new item and an event for each post and ad. Its id is as long as a real item's."""
    lines = lines.filter(pl.col("place").is_in(list(ACTIONS)))
    posts = lines.with_columns(
        scenes.select("ts", "platform", "contact", "source", "topic_id", "hashtag")[lines["row"]]
    )
    ref, place = posts["ref"].to_numpy(), pl.col("place")
    friends = take_rows(context.contacts.select("contact_id", friend="name"), posts["contact"])
    is_tagged = (place != AD) & bernoulli(HASHTAG_RATE, "tagged", "ref")
    posts = (
        context.with_profile(posts, "name")
        .with_columns(friends)
        .with_columns(
            pl.when(place == FRIEND_POST).then("contact_id"),
            item_id=keyed_random.opaque_ids("item", ref) + keyed_random.opaque_ids("item's tail", ref).str.head(4),
            action=place.replace_strict(ACTIONS, return_dtype=pl.String),
            text=pl.concat_str("text", pl.when(is_tagged).then("hashtag"), separator=" ", ignore_nulls=True),
            creator=pl.when(place == POST)
            .then("name")
            .when(place == AD)
            .then(account_names("shop", ref))
            .otherwise("friend"),
        )
    )
    items = add_display_fields(posts.select("item_id", "text")).with_columns(posts["creator"])
    return GeneratedEvents(
        events=posts,
        messages=posts.filter(place == POST).with_columns(speaker=pl.lit("user")),
        items=items.with_columns(tags=lowercase_hashtags_expr(pl.col("text"))),
        tables={"post_topics": posts.filter(_on_topic, pl.col("source").is_null()).select("user", "ref", "topic_id")},
    )


def directive_events(scenes: pl.DataFrame, lines: pl.DataFrame) -> GeneratedEvents:
    direction = pl.when(role=Occasion.LIKE).then(pl.lit("more")).otherwise(pl.lit("less"))
    comments = scenes.filter(place=DIRECTIVE).select(
        *("user", "ref", "ts", "platform", "item_id", "topic_id", "claim_id"),
        action=pl.lit("ai_comment"),
        direction=direction,
    )
    messages = lines.filter(place=DIRECTIVE).with_columns(speaker=pl.lit("user"))
    return GeneratedEvents(events=comments, messages=messages, tables={"directives": comments})


def _with_targeted_topic(context: WorldContext, rows: pl.DataFrame, topic_rate: float) -> pl.DataFrame:
    """Gives a share of other people's posts a topic: one of the user's likes, or the one that `topic_key` picks."""
    is_aimed = bernoulli(TARGETED_LIKE_RATE, "aimed", "ref") & _on_topic
    topic_id = pl.when(is_aimed).then("topic_id").otherwise(context.interests.seen_topic(rows, "topic_key"))
    return context.with_interest(rows, "aim").with_columns(
        topic_id=pl.when(bernoulli(topic_rate, "on a topic", "ref")).then(topic_id), is_aimed=is_aimed
    )
