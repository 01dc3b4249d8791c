"""The cohort's written worlds, and the moments at which questions are put to them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

import polars as pl

from personaworlds.schemas.vocabulary import POSITIVE, Origin
from personaworlds.transforms import keyed_random
from personaworlds.transforms.tasks.as_of_index import AsOfIndex
from personaworlds.transforms.world.context.tastes import speakable_topics

# The per-user tables that tasks are made from.
SOURCES = (
    *("events", "messages", "calendar", "stays", "contacts", "post_topics", "directives", "dm_threads"),
    *("chats", "facts", "episodes", "claims", "evidence", "claim_states", "claim_links"),
)
# Nothing is asked until this share of a user's events lies behind, so that there is a history to go by.
WARM_UP = 0.25
# What the prompts call "the last three days".
RECENT = timedelta(days=3)
# Not every moment suits every type, so there are more of them than a type has tasks.
MOMENTS_PER_TASK, SPARE_MOMENTS = 2, 4
# In characters. Ten such items still make a short prompt.
LONGEST_ITEM = 600


@dataclass(frozen=True)
class Population:
    """What the whole log says. It is the same whichever users are being asked."""

    topics: pl.DataFrame
    """The `topics` table, with how many users like each (`n_likes`) and have met it (`n_met`)."""
    n_positive: int
    trending: pl.DataFrame
    """`item_id`, `text` and `topic_id`, a row for each topic of a trending item."""


@dataclass(frozen=True)
class Histories:
    """In every frame, `user` is a hash of the seed and the pseudonym, fit to key a random choice."""

    tables: Mapping[str, pl.DataFrame]
    items: pl.DataFrame
    """The observed items that were met, with `text`, `sensitive`, `n_events` and `n_positive`."""
    item_topics: pl.DataFrame
    posts: pl.DataFrame
    """The invented items, with their `text`."""
    population: Population
    quota: int
    """The most tasks of one type for one user."""

    def __getitem__(self, table: str) -> pl.DataFrame:
        return self.tables[table]

    @cached_property
    def moments(self) -> pl.DataFrame:
        """Each a `case`, spread evenly over the user's events. `recent` is the first seq of the last three days."""
        n = MOMENTS_PER_TASK * self.quota + SPARE_MOMENTS
        share = WARM_UP + (1 - WARM_UP) * (pl.col("nth") + keyed_random.uniform_expr("moment", "user", "nth")) / n
        moments = (
            self["events"]
            .group_by("user")
            .len()
            .join(pl.select(nth=pl.int_range(n)), how="cross")
            .select("user", seq=(share * pl.col("len")).cast(pl.Int64))
            .join(self["events"].select("user", "seq", asked_at="ts"), on=["user", "seq"])
            .select("user", "asked_at", case=keyed_random.bits_expr("case", "user", "asked_at"))
            .unique()
        )
        return self.with_seen(self.with_seen(moments), "recent", pl.col("asked_at") - RECENT)

    def with_seen(self, rows: pl.DataFrame, name: str = "seen", at: pl.Expr | None = None) -> pl.DataFrame:
        """Adds how many of the user's events lie before a time, by default `asked_at`."""
        return (
            rows.with_columns(_at=pl.col("asked_at") if at is None else at)
            .sort("_at")
            .join_asof(
                self["events"].select("user", (pl.col("seq") + 1).alias(name), _at="ts"),
                on="_at",
                by="user",
                allow_exact_matches=False,
                check_sortedness=False,
            )
            .with_columns(pl.col(name).fill_null(0))
            .drop("_at")
        )

    @cached_property
    def topics(self) -> pl.DataFrame:
        """Those that may be named, as `topic`. A name that two share would make two options mean the same."""
        named_once = self.population.topics.filter(pl.col("label").is_unique())
        return speakable_topics(named_once).select("topic_id", "terms", "n_positive", "n_likes", "n_met", topic="label")

    @cached_property
    def responses(self) -> pl.DataFrame:
        """The observed events."""
        observed = self["events"].filter(pl.col("origin") == Origin.OBSERVED)
        return observed.select(
            "user", "seq", "ts", "platform", "action", "signal", "item_id", positive=pl.col("signal").is_in(POSITIVE)
        )

    @cached_property
    def on_topics(self) -> pl.DataFrame:
        """A response for each topic of its item."""
        return self.responses.join(self.item_topics.select("item_id", "topic_id"), on="item_id")

    @cached_property
    def new_items(self) -> pl.DataFrame:
        """Each first meeting with an item that may be shown."""
        fit = self.items.filter(~pl.col("sensitive"), is_showable("text")).select(
            "item_id", "text", "n_events", "n_positive"
        )
        first = self.responses.filter(pl.struct("user", "item_id").is_first_distinct())
        return first.join(fit, on="item_id")

    @cached_property
    def topic_trail(self) -> AsOfIndex:
        return AsOfIndex(self.on_topics, "user", "topic_id", "positive")

    @cached_property
    def positives(self) -> AsOfIndex:
        return AsOfIndex(self.responses.filter("positive"), "user")

    @cached_property
    def contacts(self) -> pl.DataFrame:
        return self["contacts"].select("user", "contact_id", contact="name")


def is_showable(text: str) -> pl.Expr:
    """Whether a text has words, none of them scrubbed, and fits in a question."""
    words = pl.col(text).str
    return words.contains(r"\p{L}") & ~words.contains(r"<[A-Z_]+>") & (words.len_chars() <= LONGEST_ITEM)


def with_user(rows: pl.DataFrame, users: pl.Series, seed: int) -> pl.DataFrame:
    """Adds `user` to a table of these users."""
    keys = pl.Series(keyed_random.bits("tasks", keyed_random.hash_pseudonym(users), seed))
    return rows.with_columns(user=pl.col("user_id").replace_strict(users, keys, return_dtype=pl.UInt64))
