"""The chats behind observed events on the chatbot and the companion. They speak of the item, never of a claim."""

import polars as pl

from personaworlds.schemas.platforms import CHAT_PLATFORMS, CHATBOT, COMPANION
from personaworlds.schemas.tables.conversations import ChatKind
from personaworlds.schemas.tables.topics import Domain
from personaworlds.transforms.as_of import join_latest
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.conversations import companion, item_phrases
from personaworlds.transforms.world.conversations.script import BY_USER, ChatScript, expand_lines, line


def split_observed(context: WorldContext) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The events that become a whole request about their item, and those that get a brief remark.

    A log may put every row on the chatbot, so a user's requests are capped at their `event_budget`.
    """
    routed = context.observed.filter(pl.col("platform").is_in(CHAT_PLATFORMS)).select(
        *("user", "ref", "ts", "platform", "positive", "topic_id"),
        item=pl.when("quotable").then("item"),
        typed=pl.col("user_text").is_not_null(),
    )
    routed = item_phrases.describe(context, context.with_profile(routed, "user_seed", "event_budget")).with_columns(
        is_film=pl.col("title").is_not_null() & pl.col("domain").eq_missing(Domain.SCREEN),
        is_request=(pl.col("platform") == CHATBOT) & pl.col("positive") & ~pl.col("typed"),
    )
    within_budget = pl.col("is_request").cum_sum().over("user") <= pl.col("event_budget")
    routed = routed.with_columns(pl.col("is_request") & within_budget).drop("topic_id", "topic")
    subject = pl.when("is_film").then(pl.lit("film")).otherwise(pl.lit("find"))
    return (
        routed.filter("is_request").select("user", "user_seed", "ref", "ts", "item_phrase", subject=subject),
        routed.filter(~pl.col("is_request")),
    )


def script_remarks(events: pl.DataFrame, companions: pl.DataFrame, confidences: pl.DataFrame) -> ChatScript:
    """One exchange for each event. Where the user really typed something, the assistant only answers."""
    on_companion, typed = pl.col("platform") == COMPANION, pl.col("typed")
    stages = confidences.select("user", "ts", "stage").sort("user", "ts", "stage")
    chats = join_latest(companion.with_companion(events, companions), stages).with_columns(
        pl.when(on_companion).then(pl.col("stage").fill_null(1)).alias("stage"),
        pl.when(on_companion).then("character").alias("character"),
        rule_prefix=pl.col("platform") + pl.when("positive").then(pl.lit("_liked")).otherwise(pl.lit("_passed")),
        nth=pl.int_range(pl.len()).over("user", "platform", "positive"),
    )
    return ChatScript(
        chats=chats.select("user", "ref", "ts", "platform", "stage", generated=False, kind=pl.lit(ChatKind.REMARK)),
        lines=expand_lines(
            chats,
            line(0, pl.when(on_companion).then(pl.lit("hello.short")).otherwise(pl.lit("greeting")), ~typed),
            line(0, pl.col("rule_prefix") + ".say", ~typed, **BY_USER),
            line(1, pl.col("rule_prefix") + ".reply", ~typed, **BY_USER),
            line(1, pl.col("platform") + "_listens", typed),
        ),
    )
