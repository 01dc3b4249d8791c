"""Plans every chat of a shard, then has them worded."""

import polars as pl

from personaworlds.schemas.settings import Settings
from personaworlds.schemas.settings.chats import ChatsSettings
from personaworlds.transforms.random_choice import bernoulli
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.conversations import chatbot, companion, episodes, observed_chats
from personaworlds.transforms.world.conversations.chat_wording.word_chats import word_chats
from personaworlds.transforms.world.conversations.memory_habits import MemoryHabits
from personaworlds.transforms.world.conversations.request_plan import plan_requests
from personaworlds.transforms.world.conversations.script import ChatScript, combine
from personaworlds.transforms.world.generated_events import GeneratedEvents

# The companion's share of chats: enough for a user of 1,000 rows to reach its last stage. Memory studies need the rest.
COMPANION_SHARE = 0.2


def generate_conversations(context: WorldContext, settings: Settings) -> GeneratedEvents:
    """The generated chats, the turns behind observed ones, and the tables of `schemas.tables.conversations`."""
    script = plan_conversations(context, settings.chats)
    return GeneratedEvents(
        events=script.chats.filter("generated").select("user", "ref", "ts", "platform", action=pl.lit("chat")),
        messages=word_chats(context, script.lines),
        citations=script.citations,
        tables={"chats": _chats_table(script), "facts": script.facts, **script.tables},
    )


def plan_conversations(context: WorldContext, settings: ChatsSettings) -> ChatScript:
    """Plans who says which kind of thing when, and the facts and claims behind it. No word is chosen yet."""
    wanted = context.people.select(
        "user",
        n=(pl.col("event_budget") * settings.share).round(),
        with_episode=bernoulli(settings.episode_rate, "has an episode", "user_seed"),
    ).with_columns(pl.col("with_episode") & (pl.col("n") > episodes.N_CHATS))
    n_left = pl.col("n") - pl.col("with_episode") * episodes.N_CHATS
    n_with_companion = (n_left * COMPANION_SHARE).ceil()

    habits = MemoryHabits(context)
    companions = companion.choose_companions(context)
    item_requests, remark_events = observed_chats.split_observed(context)
    n_requests = wanted.select("user", n=n_left - n_with_companion)
    requests, context = plan_requests(context, habits, n_requests, item_requests)
    confidences = companion.script_companion_chats(context, companions, wanted.select("user", n=n_with_companion))
    return combine(
        chatbot.script_requests(context, requests),
        confidences,
        episodes.script_episodes(context, wanted.filter("with_episode")["user"]),
        observed_chats.script_remarks(remark_events, companions, confidences.chats),
        memory_habits=habits.table(),
        companions=companions,
    )


def _chats_table(script: ChatScript) -> pl.DataFrame:
    kept = script.facts.filter("worth_keeping").select("user", "ref", "worth_keeping").unique()
    chats = script.chats.join(kept, on=["user", "ref"], how="left", maintain_order="left")
    chats = chats.drop("ts", "platform", "generated")
    return chats.with_columns(pl.col("recalled_fact_ids").fill_null([]), pl.col("worth_keeping").fill_null(False))
