"""The events, messages and answer key of the scenes on the chatbot and the companion."""

import polars as pl

from personaworlds.schemas.platforms import CHAT_PLATFORMS
from personaworlds.schemas.tables.conversations import Aside, ChatKind
from personaworlds.schemas.tables.storylines import Source
from personaworlds.transforms import keyed_random
from personaworlds.transforms.world.context import standing_facts
from personaworlds.transforms.world.conversations.facts import facts_of
from personaworlds.transforms.world.generated_events import GeneratedEvents
from personaworlds.transforms.world.scripts import library
from personaworlds.transforms.world.scripts.script import CHATBOT, COMPANION, USER, Occasion
from personaworlds.transforms.world.storylines.course import episode_ids

CHAT = ["user", "ref"]

_is_chat = pl.col("place").is_in(CHAT_PLATFORMS)


def chat_events(scenes: pl.DataFrame, lines: pl.DataFrame, asked: pl.DataFrame) -> GeneratedEvents:
    chats = scenes.filter(_is_chat)
    facts, callbacks = facts_of(chats, asked)
    speaker = pl.when(speaker=USER).then(pl.lit("user")).otherwise(pl.lit("assistant"))
    return GeneratedEvents(
        events=chats.filter(~pl.col("is_observed")).select(*CHAT, "ts", "platform", action=pl.lit("chat")),
        messages=lines.filter(_is_chat).with_columns(speaker=speaker),
        tables={
            "chats": _chats_table(chats, facts)
            .join(callbacks, on=CHAT, how="left")
            .with_columns(pl.col("recalled_fact_ids").fill_null([])),
            "facts": facts,
        },
    )


def _chats_table(chats: pl.DataFrame, facts: pl.DataFrame) -> pl.DataFrame:
    known = library.load()
    given = facts.group_by(CHAT).agg(pl.col("worth_keeping").any(), corrects=pl.col("replaced_fact_id").count() > 0)
    plots = known.plots.select("about", "area", "stage", assumes=pl.col("ruled_out") & ~pl.col("changed"))
    chats = chats.with_columns(plots[chats["plot"]]).join(given, on=CHAT, how="left").sort("user", "ts", "ref")
    in_episode, on_companion = pl.col("source").eq_missing(Source.EPISODE), pl.col("place") == COMPANION
    kind = (
        pl.when(pl.col("is_observed") & (on_companion | pl.col("chat_kind").is_null())).then(pl.lit(ChatKind.REMARK))
        .when(in_episode | on_companion).then(pl.lit(ChatKind.CONFIDING))
        .otherwise("chat_kind")
    )  # fmt: skip
    names_city = pl.col("step").is_in(known.mentions.filter(slot="city", speaker=USER)["step"].implode())
    aside = (
        pl.when(role=Occasion.FORGET).then(pl.lit(Aside.FORGET))
        .when("corrects").then(pl.lit(Aside.CORRECTION))
        .when("expresses").then(pl.lit(Aside.TASTE))
        .when(names_city).then(pl.lit(Aside.PLACE))
    )  # fmt: skip
    is_request = ~kind.is_in([ChatKind.REMARK, ChatKind.CONFIDING])
    in_project = is_request & ((pl.col("place") == CHATBOT).sum().over("cast_ref") > 1)
    return chats.select(
        *CHAT,
        kind=kind,
        area=pl.when(is_request).then("area"),
        subject=pl.when(kind != ChatKind.REMARK).then("about"),
        project_id=pl.when(in_project).then(keyed_random.opaque_ids("project", chats["cast_ref"].to_numpy())),
        episode_id=pl.when(in_episode).then(episode_ids(chats)),
        stage=pl.when(on_companion).then(pl.col("stage").cum_max().over("user").clip(1)),
        aside=aside,
        worth_keeping=pl.col("worth_keeping").fill_null(False),
        rules_out=standing_facts.as_texts(chats["assumes"]),
    )
