"""Runs the generators in order, and merges their events with the observed ones into one timeline per user."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from personaworlds.schemas.settings import Settings
from personaworlds.schemas.tables import TABLES
from personaworlds.schemas.vocabulary import Origin
from personaworlds.transforms.arrays import IntArray
from personaworlds.transforms.claims import Claims
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.world.calendar import calendar_events
from personaworlds.transforms.world.context.world_context import WorldContext, build_context
from personaworlds.transforms.world.conversations.generate import generate_conversations
from personaworlds.transforms.world.generated_events import GeneratedEvents, merge_generated
from personaworlds.transforms.world.social import feeds
from personaworlds.transforms.world.social.direct_messages import direct_messages
from personaworlds.transforms.world.timeline import Timeline, messages_table


@dataclass(frozen=True)
class GeneratedLife:
    tables: dict[str, pl.DataFrame]
    """By name, with `user` for `user_id`. `items` holds the generated items only, and `users` has no `split`."""
    seq_of_obs: IntArray
    """The `seq` of each row of `shard.observed`."""
    citations: pl.DataFrame
    """`user`, `claim_id`, `seq` and `relation`: where a claim is expressed or retracted."""


def generate_life(shard: Shard, claims: Claims, settings: Settings) -> GeneratedLife:
    context = build_context(shard, claims, settings)
    generated = _generate(context, settings)
    timeline = Timeline(context, generated)
    return GeneratedLife(
        tables={name: _declared_columns(name, frame) for name, frame in _tables(context, generated, timeline).items()},
        seq_of_obs=timeline.events["seq"].filter(timeline.events["origin"] == Origin.OBSERVED).to_numpy(),
        citations=timeline.numbered(generated.citations).unique().sort("user", "seq", "claim_id", "relation"),
    )


def _generate(context: WorldContext, settings: Settings) -> GeneratedEvents:
    chats = generate_conversations(context, settings)
    context = context.with_retractions(chats.retractions())
    generators = (calendar_events, direct_messages, feeds.own_posts, feeds.directives, feeds.ads, feeds.trending)
    generated = merge_generated(chats, *(generate(context) for generate in generators))
    # Friends' posts fill what is left of each user's budget.
    budget = pl.col("event_budget")
    unspent = budget - pl.Series(_events_per_user(context, generated))
    left = context.people.select("user", n=pl.max_horizontal(unspent, budget.clip(upper_bound=1)))
    return merge_generated(generated, feeds.friends_posts(context, left))


def _events_per_user(context: WorldContext, generated: GeneratedEvents) -> IntArray:
    return np.bincount(generated.events["user"].to_numpy(), minlength=context.people.height)


def _tables(context: WorldContext, generated: GeneratedEvents, timeline: Timeline) -> dict[str, pl.DataFrame]:
    return {
        "users": context.people,
        "profiles": context.people.with_columns(n_generated=_events_per_user(context, generated)),
        "contacts": context.contacts,
        "stays": context.stays,
        "items": generated.items.with_columns(origin=pl.lit(Origin.GENERATED)),
        "events": timeline.events,
        "messages": messages_table(context.observed, generated.messages, timeline),
        **{name: timeline.numbered(frame) for name, frame in generated.tables.items()},
    }


def _declared_columns(name: str, frame: pl.DataFrame) -> pl.DataFrame:
    wanted = ("user" if column.name == "user_id" else column.name for column in TABLES[name].columns)
    return frame.select(column for column in wanted if column in frame.columns)
