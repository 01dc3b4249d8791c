"""The input of the per-user stages: some users' whole histories, and statistics of the whole population."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from personaworlds.schemas.vocabulary import EXPLICIT, POSITIVE, Signal
from personaworlds.transforms import keyed_random
from personaworlds.transforms.engagements.periods import PeriodCounts
from personaworlds.transforms.engagements.related_topics import RELATED_TOPICS
from personaworlds.transforms.frames import sort_rows, with_numbers
from personaworlds.transforms.privacy.packing import unpacked

TIME = pl.Datetime("us", "UTC")

# A longer gap starts a new session. This is the usual value in web analytics, and the release format fixes it.
SESSION_GAP = pl.duration(minutes=30)


@dataclass(frozen=True)
class PopulationStats:
    """The whole log in a few numbers, the same for every shard."""

    topics: pl.DataFrame
    """The `topics` table, whose row number is its `topic_id`. `n_main` counts the events with this main topic."""
    trending: pl.DataFrame
    """`day` (Date), `item_id`, `text`, `tags`, `n_users`: items with positives from several users that day."""
    n_users: int
    n_events: int
    n_positive: int
    dates_only: bool
    """The log has no times of day."""
    periods: PeriodCounts
    related_topics: pl.DataFrame = field(default_factory=RELATED_TOPICS.to_frame)
    """`topic_id`, `related_id`: the topics that are too close to stand for different tastes, each also with itself."""
    long_lived: tuple[str, ...] = ()
    """The users whose lives are lengthened to `tasks.history_tokens`."""
    interest_model: Any = None
    """What `personaworlds.transforms.claims.with_interest_model` fitted to a sample of the users."""
    phrasebook: pl.DataFrame | None = None
    """A language model's lines per topic, as `personaworlds.transforms.writing.llm.phrasebook.PHRASEBOOK`."""
    bespoke: pl.DataFrame | None = None
    """A language model's words for some users, as `personaworlds.transforms.writing.llm.bespoke.REWORDINGS`."""


@dataclass(frozen=True)
class Shard:
    """One shard's frames. Row numbers (`user`, `item`, `obs`, all UInt32) stand in for ids, as they join faster."""

    users: pl.DataFrame
    """`user`, `user_id`, `user_seed` (UInt64: the key of the user's random choices), in order of `user_id`."""
    observed: pl.DataFrame
    """`obs`, `user`, `ts`, `session` (from 0 per user), `item`, `signal` (an Enum), `positive`, `explicit`,
    `user_text`, `platform`, in order of user and time. Within one instant the order is arbitrary but fixed."""
    items: pl.DataFrame
    """`item`, `item_id`, `text`, `tags`, `sensitive`, and the whole log's `n_users`, `n_events`, `n_positive`."""
    item_topics: pl.DataFrame
    """`item`, `topic_id`, `weight`, in order of item and topic."""
    population: PopulationStats


def session_numbers() -> pl.Expr:
    """Numbers each user's sessions from 0, over rows in order of `user` and `ts`."""
    first_of_user = (pl.col("user") != pl.col("user").shift()).fill_null(True)
    running = (first_of_user | (pl.col("ts").diff() > SESSION_GAP)).cast(pl.Int64).cum_sum()
    return running - pl.when(first_of_user).then(running).forward_fill()


def make_shard(
    engagements: pl.DataFrame, items: pl.DataFrame, item_topics: pl.DataFrame, population: PopulationStats, seed: int
) -> Shard:
    """Sorts and numbers a shard's rows, leaving out engagements whose item is not in `items`. Ids may be packed."""
    items = items.sort("item_id").with_row_index("item")
    engagements = with_numbers(engagements, items["item_id"], "item")
    users = engagements.select(pl.col("user_id").unique().sort()).with_row_index("user")
    rows = with_numbers(engagements, users["user_id"], "user")
    rows = rows.select("user", "ts", "item", pl.col("signal").cast(pl.Enum(Signal)), "user_text", "platform")
    texts = (pl.col(name).rank("dense").fill_null(0) for name in ("user_text", "platform") if rows[name].count())
    observed = (
        sort_rows(rows, "user", "ts", "item", "signal", *texts)
        .with_row_index("obs")
        .with_columns(
            session=session_numbers(),
            positive=pl.col("signal").is_in(POSITIVE),
            explicit=pl.col("signal").is_in(EXPLICIT),
        )
    )
    users = unpacked(users)
    user_seed = pl.Series(keyed_random.bits("luck", seed, keyed_random.hash_pseudonym(users["user_id"])))
    users = users.with_columns(user_seed=user_seed)
    item_topics = with_numbers(item_topics, items["item_id"], "item").select("item", "topic_id", "weight")
    item_topics = sort_rows(item_topics, "item", "topic_id")
    return Shard(users, observed.rechunk(), unpacked(items).rechunk(), item_topics, population)
