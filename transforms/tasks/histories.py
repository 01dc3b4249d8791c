"""The cohort's tables, and the query times at which questions are asked."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from typing import Any, Self

import polars as pl

from personaworlds.schemas.vocabulary import POSITIVE, Origin, Split
from personaworlds.transforms import keyed_random
from personaworlds.transforms.as_of import join_latest
from personaworlds.transforms.tasks.as_of_index import AsOfIndex
from personaworlds.transforms.tasks.paraphrases import topic_paraphrases
from personaworlds.transforms.text.placeholders import has_unredacted_words
from personaworlds.transforms.world.context import clock
from personaworlds.transforms.world.context.subjects import fitting_categories
from personaworlds.transforms.writing.mentions import quotable_topics

# The per-user tables that tasks are made from.
SOURCES = (
    *("events", "messages", "calendar", "stays", "contacts", "post_topics", "directives", "dm_threads"),
    *("chats", "facts", "episodes", "claims", "evidence", "claim_states", "claim_links"),
    *("users", "storylines", "story_questions"),
)
# Nothing is asked until this share of a user's events has passed, so that there is a history to answer from.
WARM_UP = 0.25
# What the prompts call "the last three days".
RECENT = timedelta(days=3)
# Not every query time suits every type, so there are more of them than a type has tasks.
TIMES_PER_TASK, SPARE_TIMES = 2, 4
# A day, so that the question comes at an hour when the user is awake.
AFTER_A_THREAD = timedelta(days=1)
# In characters. Ten such items still make a short prompt.
MAX_ITEM_LENGTH = 600


@dataclass(frozen=True)
class TopicPopularity:
    """The popularity of topics and items in the whole log. It does not depend on the cohort."""

    topics: pl.DataFrame
    """The `topics` table, with how many users like each (`n_likes`)."""
    related_topics: pl.DataFrame
    """`topic_id`, `related_id`: the topics that are too close to be told apart as options."""
    n_positive: int


@dataclass(frozen=True)
class CohortHistories:
    """The cohort's tables. In each, `user` is a hash of the seed and the pseudonym, and can key a random choice."""

    tables: Mapping[str, pl.DataFrame]
    items: pl.DataFrame
    """The observed items of these users' events, with `text`, `sensitive`, `n_events` and `n_positive`."""
    item_topics: pl.DataFrame
    generated_items: pl.DataFrame
    """`item_id` and `text`."""
    population: TopicPopularity
    quota: int
    """The most tasks of one type for one user."""

    _shared: dict[Any, pl.DataFrame] = field(default_factory=dict)

    def shared(self, find: Callable[[Self], pl.DataFrame]) -> pl.DataFrame:
        """What a function finds, computed once for all the types that use it."""
        if find not in self._shared:
            self._shared[find] = find(self)
        return self._shared[find]

    def __getitem__(self, table: str) -> pl.DataFrame:
        return self.tables[table]

    @cached_property
    def query_times(self) -> pl.DataFrame:
        """A `case` per time, spread evenly over each user's events from the first observed one on.

        A sparse log has few of those near a message, so there is also one after each thread that leaves a friend
        waiting or settles a matter. `recent_start` is the cutoff `RECENT` earlier.
        """
        n = TIMES_PER_TASK * self.quota + SPARE_TIMES
        share = WARM_UP + (1 - WARM_UP) * (pl.col("nth") + keyed_random.uniform_expr("moment", "user", "nth")) / n
        times = (
            self["events"]
            .group_by("user")
            .agg(pl.len(), first=pl.col("seq").filter(pl.col("origin") == Origin.OBSERVED).min())
            .join(pl.select(nth=pl.int_range(n)), how="cross")
            .select("user", seq=pl.col("first") + (share * (pl.col("len") - pl.col("first"))).cast(pl.Int64))
            .join(self["events"].select("user", "seq", asked_at="ts"), on=["user", "seq"])
            .select("user", "asked_at")
        )
        times = pl.concat([times, self._after_threads(times)]).unique()
        times = times.with_columns(case=keyed_random.bits_expr("case", "user", "asked_at"))
        return self.with_cutoff(self.with_cutoff(times), "recent_start", pl.col("asked_at") - RECENT)

    def _after_threads(self, times: pl.DataFrame) -> pl.DataFrame:
        span = times.group_by("user").agg(first=pl.min("asked_at"), last=pl.max("asked_at"))
        written = self["dm_threads"].drop_nulls("left_waiting").select("user", "thread_id")
        ends = self["events"].join(written, on=["user", "thread_id"]).group_by("user", "thread_id").agg(pl.max("ts"))
        after = ends.select("user", asked_at=pl.col("ts") + AFTER_A_THREAD).join(span, on="user")
        return after.filter(pl.col("asked_at").is_between("first", "last")).select("user", "asked_at")

    def with_cutoff(self, rows: pl.DataFrame, name: str = "cutoff", at: pl.Expr | None = None) -> pl.DataFrame:
        """Adds how many of the user's events lie before a time, by default `asked_at`."""
        rows = rows.with_columns(_at=pl.col("asked_at") if at is None else at)
        counts = self["events"].select("user", (pl.col("seq") + 1).alias(name), _at="ts")
        found = join_latest(rows, counts, at="_at", since="_at", strictly_before=True)
        return found.with_columns(pl.col(name).fill_null(0)).drop("_at")

    @cached_property
    def topics(self) -> pl.DataFrame:
        """The topics that a task may name, with the label as `topic`. Shared labels are left out as ambiguous."""
        named_once = self.population.topics.filter(pl.col("label").is_unique())
        topics = quotable_topics(named_once)
        topics = topics.with_columns(number := fitting_categories(topics), is_described=number.is_not_null())
        columns = (
            "topic_id",
            "terms",
            "category",
            "category_number",
            "domain",
            "is_described",
            "n_positive",
            "n_likes",
        )
        return topics.select(*columns, topic="label")

    @cached_property
    def paraphrases(self) -> pl.DataFrame:
        return topic_paraphrases(self.topics)

    @cached_property
    def wordings(self) -> pl.DataFrame:
        """By `user`, whether their tasks take the words of the test split."""
        return self["users"].select("user", is_test=pl.col("split") == Split.TEST)

    def local_times(self, rows: pl.DataFrame, at: str) -> pl.Series:
        """A column of times by the clocks where each row's user then is, without a zone."""
        placed = clock.with_location(rows.select("user", at), self["stays"], at, "timezone")
        return placed.select(
            pl.col(at).dt.replace_time_zone(None) + clock.seconds(pl.lit(clock.utc_offsets(placed, at)))
        ).to_series()

    @cached_property
    def exposures(self) -> pl.DataFrame:
        """By `user` and `topic_id`, how often they met it in all."""
        return self.topic_engagements.group_by("user", "topic_id").len("n_met")

    @cached_property
    def friends_posts(self) -> pl.DataFrame:
        """`user`, `seq`, `contact_id` and `topic_id`."""
        posts = self["events"].filter(action="see_friend_post").select("user", "seq", "contact_id")
        return posts.join(self["post_topics"].select("user", "seq", "topic_id"), on=["user", "seq"])

    @cached_property
    def engagements(self) -> pl.DataFrame:
        """The observed events."""
        observed = self["events"].filter(origin=Origin.OBSERVED).with_columns(positive=pl.col("signal").is_in(POSITIVE))
        return observed.select("user", "seq", "ts", "platform", "action", "signal", "item_id", "positive")

    @cached_property
    def topic_engagements(self) -> pl.DataFrame:
        """A row per engagement and topic of its item."""
        return self.engagements.join(self.item_topics.select("item_id", "topic_id"), on="item_id")

    def engagements_on(self, topics: pl.DataFrame) -> pl.DataFrame:
        """The rows of `topic_engagements` with a `user` and `topic_id` that are in `topics`."""
        return self.topic_engagements.join(topics, on=["user", "topic_id"], how="semi")

    @cached_property
    def first_engagements(self) -> pl.DataFrame:
        """Each user's first engagement with each item that a question may quote.

        In a continued life, an item that was shown as trending may turn up in a later month's log. It is not new then.
        """
        quotable = self.items.filter(~pl.col("sensitive"), is_quotable("text"))
        first = self.engagements.filter(pl.struct("user", "item_id").is_first_distinct())
        first = first.join(
            self["events"].filter(action="see_trending"), ["user", "item_id"], "anti", maintain_order="left"
        )
        return first.join(quotable.select("item_id", "text", "n_events", "n_positive"), on="item_id")

    @cached_property
    def topic_index(self) -> AsOfIndex:
        return AsOfIndex(self.topic_engagements, "user", "topic_id", "positive")

    @cached_property
    def positive_index(self) -> AsOfIndex:
        return AsOfIndex(self.engagements.filter("positive"), "user")

    @cached_property
    def contacts(self) -> pl.DataFrame:
        return self["contacts"].select("user", "contact_id", contact=pl.col("name").str.extract(r"^(\S+)"))


def is_quotable(text: str) -> pl.Expr:
    """Whether a text has words, none of them scrubbed, and fits in a question."""
    return has_unredacted_words(pl.col(text)) & (pl.col(text).str.len_chars() <= MAX_ITEM_LENGTH)
