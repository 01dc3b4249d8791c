"""The words behind observed events on the chatbot and the companion. They speak of the item, never of a claim."""

import polars as pl

from personaworlds.schemas.tables.conversations import ChatKind
from personaworlds.schemas.tables.topics import Domain
from personaworlds.schemas.vocabulary import Platform
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.conversations import companion, things
from personaworlds.transforms.world.conversations.script import Script, lay_out, line


def divide_observed(backdrop: WorldContext) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The events that become a whole request about their item, and those that get a brief remark.

    A log may put every row on the chatbot, so a user has no more such requests than invented events.
    """
    routed = backdrop.observed.filter(pl.col("platform").is_in([Platform.CHATBOT, Platform.COMPANION])).select(
        *("user", "ref", "ts", "platform", "positive", "topic_id"),
        item=pl.when("quotable").then("item"),
        typed=pl.col("user_text").is_not_null(),
    )
    routed = things.describe(backdrop, backdrop.about(routed, "user_seed", "allowance")).with_columns(
        is_film=pl.col("title").is_not_null() & pl.col("domain").eq_missing(Domain.SCREEN),
        curious=(pl.col("platform") == Platform.CHATBOT) & pl.col("positive") & ~pl.col("typed"),
    )
    routed = routed.with_columns(
        pl.col("curious") & (pl.col("curious").cum_sum().over("user") <= pl.col("allowance"))
    ).drop("topic_id", "topic")
    subject = pl.when("is_film").then(pl.lit("film")).otherwise(pl.lit("find"))
    return (
        routed.filter("curious").select("user", "user_seed", "ref", "ts", "thing", subject=subject),
        routed.filter(~pl.col("curious")),
    )


def remark(events: pl.DataFrame, companions: pl.DataFrame, confidences: pl.DataFrame) -> Script:
    """One exchange for each event. Where the user really typed something, the assistant only answers."""
    on_companion, typed = pl.col("platform") == Platform.COMPANION, pl.col("typed")
    stages = confidences.select("user", "ts", "stage").sort("user", "ts", "stage")
    chats = (
        companion.with_companion(events, companions)
        .join_asof(stages, on="ts", by="user", check_sortedness=False)
        .with_columns(
            pl.when(on_companion).then(pl.col("stage").fill_null(1)).alias("stage"),
            pl.when(on_companion).then("character").alias("character"),
            mood=pl.format("{}_{}", "platform", pl.when("positive").then(pl.lit("liked")).otherwise(pl.lit("passed"))),
            nth=pl.int_range(pl.len()).over("user", "platform", "positive"),
        )
    )
    dealt = {"scene": "user_seed", "deal": "nth"}
    return Script(
        chats=chats.select(
            "user", "ref", "ts", "platform", "stage", generated=False, kind=pl.lit(ChatKind.REMARK.value)
        ),
        lines=lay_out(
            chats,
            line(0, pl.when(on_companion).then(pl.lit("hello.short")).otherwise(pl.lit("greeting")), ~typed),
            line(0, pl.col("mood") + ".say", ~typed, **dealt),
            line(1, pl.col("mood") + ".reply", ~typed, **dealt),
            line(1, pl.col("platform") + "_listens", typed),
        ),
    )
