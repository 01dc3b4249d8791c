"""Plans every chat of a shard, then has them worded."""

from typing import TYPE_CHECKING

import polars as pl

from personaworlds.schemas.settings.chats import ChatsSettings
from personaworlds.transforms import keyed_random
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.conversations import chatbot, companion, episodes, habits, matters, remarks
from personaworlds.transforms.world.conversations.script import Script, combine, word
from personaworlds.transforms.world.generated_events import GeneratedEvents

if TYPE_CHECKING:
    from personaworlds.schemas.settings import Settings

# Enough for a user of a thousand rows to reach the last stage; the chatbot's memory studies need the rest.
COMPANION_SHARE = 0.2


def converse(backdrop: WorldContext, settings: "Settings") -> GeneratedEvents:
    """The generated chats, the turns behind observed ones, and the tables of `schemas.tables.conversations`."""
    script = plan(backdrop, settings.chats)
    return GeneratedEvents(
        events=script.chats.filter("generated").select("user", "ref", "ts", "platform", action=pl.lit("chat")),
        messages=word(backdrop, script.lines),
        citations=script.citations,
        tables={"chats": _chats_table(script), "facts": script.facts, **script.tables},
    )


def plan(backdrop: WorldContext, settings: ChatsSettings) -> Script:
    """Who says which kind of thing when, and what is true of it. No word is chosen yet."""
    wanted = backdrop.people.select(
        "user",
        n=(pl.col("allowance") * settings.share).round(),
        with_episode=keyed_random.uniform_expr("has an episode", "user_seed") < settings.episode_rate,
    ).with_columns(pl.col("with_episode") & (pl.col("n") > episodes.N_CHATS))
    n_left = pl.col("n") - pl.col("with_episode") * episodes.N_CHATS
    n_with_companion = (n_left * COMPANION_SHARE).ceil()

    memory = habits.draw_habits(backdrop)
    companions = companion.cast_companions(backdrop)
    pursued, remarked = remarks.divide_observed(backdrop)
    requests, backdrop = matters.plan_requests(
        backdrop, memory, wanted.select("user", n=n_left - n_with_companion), pursued
    )
    confidences = companion.confide(backdrop, companions, wanted.select("user", n=n_with_companion))
    return combine(
        chatbot.ask(backdrop, requests),
        confidences,
        episodes.live_through(backdrop, wanted.filter("with_episode")["user"]),
        remarks.remark(remarked, companions, confidences.chats),
        memory_habits=memory.table(),
        companions=companions,
    )


def _chats_table(script: Script) -> pl.DataFrame:
    kept = script.facts.filter("worth_keeping").select("user", "ref", "worth_keeping").unique()
    return script.chats.join(kept, on=["user", "ref"], how="left", maintain_order="left").select(
        *("user", "ref", "kind", "area", "subject", "project_id", "episode_id", "stage", "aside", "callback_ref"),
        pl.col("recalled_fact_ids").fill_null([]),
        pl.col("worth_keeping").fill_null(False),
    )
