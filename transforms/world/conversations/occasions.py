"""When users chat outside their stories, and what about."""

import polars as pl

from personaworlds.schemas.platforms import CHAT_PLATFORMS
from personaworlds.schemas.settings.chats import ChatsSettings
from personaworlds.schemas.vocabulary import Polarity
from personaworlds.transforms import keyed_random
from personaworlds.transforms.engagements.related_topics import with_related
from personaworlds.transforms.random_choice import bernoulli, weighted_choice
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.scripts.script import CHATBOT, COMPANION, Occasion
from personaworlds.transforms.world.storylines.course import Course

# With more, a user would run through the whole library within weeks.
MOST_CHATS_A_DAY = 10
COMPANION_SHARE = 0.2
# Of the other chats at home and in ordinary times. One about a taste is an everyday one for a user who has none.
TASTE_RATES, CURIOUS_RATE = {Polarity.LIKE: 0.35, Polarity.DISLIKE: 0.12}, 0.2
# In a hard time, a user has only this share of their other chats.
LOW_RATE = 0.35
FORGET_RATE, MOST_FORGOTTEN = 0.025, 3
# How often a chat about a like names an item that supports it, and one about an item passes over its category.
ITEM_RATE = 0.4
# How often a like is still spoken of, by its label, once the scripts of its category are used up.
LABEL_RATE = 0.1


def forget_requests(context: WorldContext, settings: ChatsSettings) -> pl.DataFrame:
    """Requests to forget a like: none twice, nor one that overlaps another, through which the user would go on."""
    expected = _wanted(settings) * FORGET_RATE + keyed_random.uniform_expr("forgets", "span_seed")
    asked = context.with_interest(
        context.sample_times(expected.cast(pl.Int64).clip(0, MOST_FORGOTTEN), "forget"), "forget"
    )
    asked = asked.join(context.isolated_claims(), on="claim_id", how="semi", maintain_order="left")
    if context.past:  # An open story would go on speaking of the like.
        asked = asked.join(context.past.resumed, on="claim_id", how="anti", maintain_order="left")
    return asked.filter(pl.col("claim_id").is_first_distinct()).select(
        "user", "ref", "ts", "claim_id", "topic_id", place=pl.lit(CHATBOT), occasion=pl.lit(Occasion.FORGET)
    )


def chat_occasions(
    context: WorldContext, course: Course, settings: ChatsSettings, others: pl.DataFrame
) -> pl.DataFrame:
    """As many chats as each user lacks beside the `others`."""
    times = context.sample_times((_wanted(settings) - pl.Series(context.count_by_user(others))).clip(0), "chat")
    places = weighted_choice({CHATBOT: 1 - COMPANION_SHARE, COMPANION: COMPANION_SHARE}, "chat's place", times["ref"])
    chats = context.with_interest(course.with_situation(times), "chat", polarity=None).with_columns(place=places)
    draw = keyed_random.uniform_expr("chat's occasion", "ref")
    taste_rate = pl.col("polarity").replace_strict(TASTE_RATES, default=None, return_dtype=pl.Float64)
    on_taste = ~pl.col("away") & ~pl.col("is_low") & (draw < taste_rate).fill_null(False)
    occasion = (
        pl.when("away").then(pl.lit(Occasion.AWAY))
        .when("is_low").then(pl.lit(Occasion.LOW))
        .when(on_taste).then("polarity")
        .when(draw > 1 - CURIOUS_RATE, place=CHATBOT).then(pl.lit(Occasion.CURIOUS))
        .otherwise(pl.lit(Occasion.EVERYDAY))
    )  # fmt: skip
    return chats.filter(~pl.col("is_low") | bernoulli(LOW_RATE, "chats while low", "ref")).select(
        *("user", "ref", "ts", "place"),
        pl.when(on_taste).then(pl.col("claim_id", "topic_id")),
        item=pl.when(on_taste & bernoulli(ITEM_RATE, "names the item", "ref")).then("item"),
        occasion=occasion,
        avoids_label=(pl.col("polarity") == Polarity.LIKE) & ~bernoulli(LABEL_RATE, "may name the topic", "ref"),
    )


def observed_chats(context: WorldContext) -> pl.DataFrame:
    """The chats behind observed events. They cite no claim."""
    routed = context.observed.filter("is_new", pl.col("platform").is_in(CHAT_PLATFORMS)).with_columns(
        pl.when("quotable").then(pl.col("topic_id", "item")), prefers_item=bernoulli(ITEM_RATE, "names the item", "ref")
    )
    met = (
        pl.when(pl.col("user_text").is_not_null()).then(pl.lit(Occasion.TYPED))
        .when("positive").then(pl.lit(Occasion.SEEN))
        .otherwise(pl.lit(Occasion.PASSED))
    )  # fmt: skip
    # Someone with a taste for the topic does not speak of it as a stranger, and names it only while the taste holds.
    is_fan = (met == Occasion.SEEN) & pl.col("liked_topic_id").is_not_null()
    return _with_own_tastes(context, routed).select(
        *("user", "ref", "ts", "item", "prefers_item"),
        topic_id=pl.when(is_fan).then("liked_topic_id").when(~pl.col("is_claimed")).then("topic_id"),
        place="platform",
        occasion=pl.when(is_fan).then(pl.lit(Occasion.LIKE)).otherwise(met),
        fallback=met,
        is_observed=True,
    )


def _with_own_tastes(context: WorldContext, events: pl.DataFrame) -> pl.DataFrame:
    """Adds whether the user ever has an interest related to the topic, and the topic of a like that the item is on."""
    related = with_related(context.interest_claims, context.shard.population.related_topics)
    claimed = related.select("user", "topic_id", is_claimed=True).unique()
    likes = context.interests.intervals.filter(polarity=Polarity.LIKE).select("user", "topic_id", "since", "until")
    on_topics = events.select("user", "ref", "ts", "item").join(
        context.shard.item_topics.cast({"topic_id": int}), "item"
    )
    holds = (pl.col("since") <= pl.col("ts")) & (pl.col("ts") < pl.col("until")).fill_null(True)
    liked = on_topics.join(likes, on=["user", "topic_id"]).filter(holds)
    return (
        events.join(claimed, on=["user", "topic_id"], how="left")
        .join(
            liked.group_by("user", "ref").agg(liked_topic_id=pl.col("topic_id").min()), on=["user", "ref"], how="left"
        )
        .with_columns(pl.col("is_claimed").fill_null(False))
    )


def _wanted(settings: ChatsSettings) -> pl.Expr:
    share = (pl.col("event_budget") * settings.share).round().cast(pl.Int64)
    return pl.min_horizontal(share, pl.col("days") * MOST_CHATS_A_DAY)
