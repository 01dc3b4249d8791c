"""One life per user: the observed events on six platforms, with generated events around them."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from personaworlds.schemas.settings import Settings
from personaworlds.schemas.tables import TABLES
from personaworlds.schemas.vocabulary import Origin
from personaworlds.transforms.claims import Claims
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.world import conversations
from personaworlds.transforms.world.calendar import keep_calendar
from personaworlds.transforms.world.context.build import set_scene
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.generated_events import GeneratedEvents, together
from personaworlds.transforms.world.social import feeds
from personaworlds.transforms.world.social.messaging import direct_messages
from personaworlds.transforms.world.timeline import Timeline, interleave, transcribe


@dataclass(frozen=True)
class Life:
    tables: dict[str, pl.DataFrame]
    """By name, with `user` for `user_id`. `items` holds the generated items only, and `users` has no `split`."""
    seq_of_obs: NDArray[np.int64]
    """The `seq` of each row of `shard.observed`."""
    citations: pl.DataFrame
    """`user`, `claim_id`, `seq` and `relation`: where a claim is expressed or retracted."""


def generate_life(shard: Shard, claims: Claims, settings: Settings) -> Life:
    backdrop = set_scene(shard, claims, settings)
    happenings = _generate(backdrop, settings)
    timeline = interleave(backdrop, happenings)
    return Life(
        tables={name: _declared(name, frame) for name, frame in _tables(backdrop, happenings, timeline).items()},
        seq_of_obs=timeline.seq_of_obs,
        citations=timeline.numbered(happenings.citations).unique().sort("user", "seq", "claim_id", "relation"),
    )


def _generate(backdrop: WorldContext, settings: Settings) -> GeneratedEvents:
    chats = conversations.converse(backdrop, settings)
    backdrop = backdrop.after(chats)
    generators = (keep_calendar, direct_messages, feeds.own_posts, feeds.directives, feeds.ads, feeds.trending)
    so_far = together([chats, *(generate(backdrop) for generate in generators)])
    left = backdrop.people.with_columns(n=_count(backdrop, so_far)).select(
        "user", n=pl.max_horizontal(pl.col("allowance") - pl.col("n"), pl.col("allowance").clip(upper_bound=1))
    )
    return together([so_far, feeds.friends_posts(backdrop, left)])


def _count(backdrop: WorldContext, happenings: GeneratedEvents) -> NDArray[np.int64]:
    return np.bincount(happenings.events["user"].to_numpy(), minlength=backdrop.people.height)


def _tables(backdrop: WorldContext, happenings: GeneratedEvents, timeline: Timeline) -> dict[str, pl.DataFrame]:
    return {
        "users": backdrop.people,
        "profiles": backdrop.people.with_columns(n_generated=_count(backdrop, happenings)),
        "contacts": backdrop.contacts,
        "stays": backdrop.stays,
        "items": happenings.items.with_columns(origin=pl.lit(Origin.GENERATED)),
        "events": timeline.events,
        "messages": transcribe(backdrop.observed, happenings.messages, timeline),
        **{name: timeline.numbered(frame) for name, frame in happenings.tables.items()},
    }


def _declared(name: str, frame: pl.DataFrame) -> pl.DataFrame:
    wanted = ("user" if column.name == "user_id" else column.name for column in TABLES[name].columns)
    return frame.select(column for column in wanted if column in frame.columns)
