"""What is added to the three feeds: posts by the user and by friends, ads, trending items and `@ai` comments."""

import numpy as np
import polars as pl

from personaworlds.schemas.vocabulary import Polarity
from personaworlds.transforms import keyed_random
from personaworlds.transforms.world.context import clock
from personaworlds.transforms.world.context.volume import quota
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.generated_events import GeneratedEvents
from personaworlds.transforms.world.lines import expressing, in_contact_voice, in_own_voice, with_subject, word
from personaworlds.transforms.world.platforms import add_display_fields
from personaworlds.transforms.world.platforms.actions import FEEDS
from personaworlds.transforms.world.platforms.looks import account_names
from personaworlds.transforms.world.platforms.routing import topic_feed, usual_feed

POSTS_ON_A_LIKE = 0.6
FRIENDS_ON_A_TOPIC = 0.6
# The rest take any topic, so that being in the feed does not give a like away.
AIMED_AT_A_LIKE = 0.4
# The topics of a friend's own, to which they keep returning.
HOBBIES = 2
# An item trends for this long after its day.
TRENDS_FOR = "7d"

_on_topic = pl.col("topic_id").is_not_null()


def own_posts(backdrop: WorldContext) -> GeneratedEvents:
    moments = backdrop.moments(quota("posts", 0.5 + pl.col("extraversion")), "post")
    posts = backdrop.with_taste(backdrop.locate(moments), "post")
    on_a_like = ~pl.col("away") & (keyed_random.uniform_expr("post on a like", "ref") < POSTS_ON_A_LIKE)
    posts = posts.with_columns(pl.when(on_a_like).then(pl.col("claim_id", "topic_id", "item")))
    posts = in_own_voice(backdrop, with_subject(backdrop, _on_feeds(backdrop, posts)))
    rule = pl.when("away").then(pl.lit("post_away")).when(_on_topic).then(pl.lit("post_on_topic"))
    posts = backdrop.about(posts, "job", "name").with_columns(rule=rule.otherwise(pl.lit("post")), creator="name")
    posted = _published(posts.with_columns(scene="user_seed", deal=_place_in_deck()), "post")
    written = posts.select("user", "ref", "speaker", turn=0).with_columns(posted.items["text"])
    return GeneratedEvents(posted.events, written, expressing(posts), posted.items, posted.tables)


def friends_posts(backdrop: WorldContext, counts: pl.DataFrame) -> GeneratedEvents:
    """`n` posts in each `user`'s feeds. The last closes the life, so that even a few events span all of it."""
    moments = backdrop.about(backdrop.moments(counts, "friend's post"), "to_ts")
    closing = backdrop.later(moments, -clock.between(clock.MINUTE, clock.HOUR, "closing post"), at="to_ts")
    is_last = pl.col("nth") == pl.col("n") - 1
    moments = moments.with_columns(ts=pl.when(is_last).then(pl.max_horizontal("ts", closing)).otherwise("ts"))
    posts = backdrop.with_contact(moments.drop("to_ts"), "poster")
    hobby = keyed_random.below(HOBBIES, "hobby", posts["ref"].to_numpy())
    whim = keyed_random.bits("friend's hobby", keyed_random.hash_pseudonym(posts["contact_id"]), hobby)
    posts = _aimed(backdrop, posts.with_columns(whim=whim), FRIENDS_ON_A_TOPIC)
    # Friends draw their anecdotes from the far end of the user's deck, so that no two people tell the same one.
    posts = in_contact_voice(posts.with_columns(scene="user_seed", deal=-1 - _place_in_deck()))
    rule = pl.when(_on_topic).then(pl.lit("post_on_topic")).otherwise(pl.lit("post"))
    return _published(posts.with_columns(rule=rule, creator="contact_name"), "see_friend_post")


def ads(backdrop: WorldContext) -> GeneratedEvents:
    shown = _aimed(backdrop, backdrop.moments(quota("ads"), "ad").with_columns(whim="ref"), 1.0)
    shop = account_names("shop", shown["ref"].to_numpy())
    return _published(shown.with_columns(rule=pl.lit("ad"), shop=shop, creator=shop), "see_ad")


def trending(backdrop: WorldContext) -> GeneratedEvents:
    """Items from the cohort's latest earlier day with any, once each, and none that the user's own log has."""
    hits = backdrop.shard.population.trending.select("day", "item_id").sort("day", "item_id").with_row_index("first")
    days = hits.group_by("day").agg(pl.col("first").min(), n_hits=pl.len()).sort("day")
    shown = (
        backdrop.moments(quota("trending"), "trending")
        .with_columns(day=pl.col("ts").dt.date())
        .sort("day")
        .join_asof(days, on="day", allow_exact_matches=False, tolerance=TRENDS_FOR)
        .drop_nulls("first")
    )
    hit = shown.select(
        pl.col("first") + (keyed_random.uniform_expr("hit", "ref") * pl.col("n_hits")).cast(pl.UInt32)
    ).to_series()
    shown = shown.with_columns(hits["item_id"].gather(hit), topic_id=pl.lit(None, pl.Int64))
    known = backdrop.shard.items.select("item", "item_id").join(shown, on="item_id", how="semi")
    met = backdrop.observed.select("user", "item").join(known, on="item")
    fresh = shown.join(met, on=["user", "item_id"], how="anti").sort("user", "nth")
    fresh = fresh.filter(pl.struct("user", "item_id").is_first_distinct())
    return GeneratedEvents(events=_on_feeds(backdrop, fresh).with_columns(action=pl.lit("see_trending")))


def directives(backdrop: WorldContext) -> GeneratedEvents:
    """`@ai` comments under an item that the user met before, at most one for each claim."""
    comments = (
        backdrop.with_taste(backdrop.moments(quota("directives"), "directive"), "directive", polarity=None)
        .drop_nulls("claim_id")
        .filter(pl.col("claim_id").is_first_distinct())
    )
    met_on = backdrop.observed["platform"].gather(comments["obs"])
    direction = pl.when(pl.col("polarity") == Polarity.LIKE).then(pl.lit("more")).otherwise(pl.lit("less"))
    comments = _on_feeds(backdrop, comments).with_columns(
        platform=pl.when(met_on.is_in(FEEDS)).then(met_on).otherwise("platform"),
        action=pl.lit("ai_comment"),
        direction=direction,
        rule="directive_" + direction,
    )
    comments = in_own_voice(backdrop, with_subject(backdrop, comments))
    return GeneratedEvents(
        events=comments,
        messages=comments.with_columns(text=word(comments), turn=0),
        citations=expressing(comments),
        tables={"directives": comments},
    )


def _place_in_deck() -> pl.Expr:
    return pl.int_range(pl.len()).over("user", _on_topic)


def _aimed(backdrop: WorldContext, rows: pl.DataFrame, on_a_topic: float) -> pl.DataFrame:
    """Gives a share of other people's posts a topic: one of the user's likes, or the one that their `whim` picks."""
    liked = pl.when(keyed_random.uniform_expr("aimed", "ref") < AIMED_AT_A_LIKE).then("topic_id")
    any_topic = backdrop.tastes.familiar(rows, "whim")
    aimed = backdrop.with_taste(rows, "aim").with_columns(
        topic_id=pl.when(keyed_random.uniform_expr("on a topic", "ref") < on_a_topic).then(
            pl.coalesce(liked, any_topic)
        ),
        item=pl.lit(None, pl.UInt32),
    )
    return with_subject(backdrop, _on_feeds(backdrop, aimed))


def _on_feeds(backdrop: WorldContext, rows: pl.DataFrame) -> pl.DataFrame:
    """Adds the `platform` on which the user follows the row's topic, or else any of theirs."""
    user_seed, user = backdrop.people["user_seed"].to_numpy(), rows["user"].to_numpy()
    topic = rows["topic_id"].fill_null(-1).to_numpy()
    feed = np.where(
        topic >= 0, topic_feed(user_seed, user, topic), usual_feed(user_seed, user, "feed", rows["ref"].to_numpy())
    )
    return rows.with_columns(platform=pl.Series(FEEDS, dtype=pl.String)[feed])


def _published(posts: pl.DataFrame, action: str) -> GeneratedEvents:
    """A new item and an event for each post. Its id is as long as a real item's."""
    ref = posts["ref"].to_numpy()
    item_id = keyed_random.opaque_ids("item", ref) + keyed_random.opaque_ids("item's tail", ref).str.head(4)
    posts = posts.with_columns(item_id=item_id, action=pl.lit(action))
    tags = pl.col("text").str.extract_all(r"#\w+").list.eval(pl.element().str.slice(1).str.to_lowercase())
    items = add_display_fields(posts.select("item_id")).with_columns(posts["creator"], text=word(posts))
    return GeneratedEvents(
        events=posts,
        items=items.with_columns(tags=tags),
        tables={"post_topics": posts.filter(_on_topic).select("user", "ref", "topic_id")},
    )
