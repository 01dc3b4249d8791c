"""What one stage hands to a later one: spilled rows, and values that are the same for the whole run."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

import polars as pl

from personaworlds.pipeline.release.validation.shard import ShardResult
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.runtime.spill import Spill
from personaworlds.schemas.manifest import WriterCounts
from personaworlds.transforms.arrays import IntArray

ROWS = Spill("rows", "Pseudonymized and scrubbed rows of the log.", "user_id")
TEXTS = Spill("texts", "Items' texts, less contact details.", "item_id")
ITEM_ATTRIBUTES = Spill("item_attributes", "Items' categories and embeddings, if the settings name any.", "item_id")
BAD_ROWS = Spill("bad_rows", "The file, line and reason of each row that could not be read.")
REAL_ROWS = Spill("real_rows", "The engagements of the users from whom a population is modelled.", "item_id")
REAL_TEXTS = Spill("real_texts", "The texts of those users' items.")
REAL_ATTRIBUTES = Spill("real_attributes", "The categories and embeddings of those items.")
DRAWN_ITEMS = Spill("drawn_items", "The texts and attributes of the synthetic people's items.", "item_id")
ENGAGEMENTS = Spill("engagements", "Rows without duplicates, at their shifted times.", "user_id")
SAMPLED_ROWS = Spill("sampled_rows", "The engagements of a sample of the users.", "item_id")
ITEM_EVENTS = Spill("item_events", "Who engaged with each item on which day.", "item_id")
COUNTED_ITEMS = Spill("counted_items", "Each item with one text and its counts.", per_part=True)
ITEM_TERMS = Spill(
    "item_terms", "The names and tags in each item's text that are kept only if enough users saw them.", per_part=True
)
TERM_USERS = Spill("term_users", "Some users who saw each of those terms.", "slice")
REDACTED_ITEMS = Spill("redacted_items", "Items without the terms that too few users saw.", per_part=True)
TOPIC_SAMPLE = Spill("topic_sample", "The items from which topics are learned.")
KEPT_ITEMS = Spill("kept_items", "The observed items that are published.", per_part=True)
TOPIC_COUNTS = Spill("topic_counts", "Items, events and positives per topic.")
PERIOD_COUNTS = Spill("period_counts", "Each topic's audience in each period.")
SAMPLED_ITEMS = Spill("sampled_items", "The items that the sampled users saw.")
SAMPLED_ITEM_TOPICS = Spill("sampled_item_topics", "The topics of those items.")
TRENDING = Spill("trending", "Each part's most liked items of each day.")
SHARD_ITEMS = Spill("shard_items", "Each item, for every shard whose users saw it.", "shard")
SHARD_ITEM_TOPICS = Spill("shard_item_topics", "The topics of those items.", "shard")
BESPOKE_LINES = Spill("bespoke_lines", "A language model's wording for chosen users.", "user_id")
CITED_ITEMS = Spill("cited_items", "The items in other parts that each shard's written events point at.", "item_id")
LOOKED_UP = {
    name: Spill(f"looked_up_{name}", f"The rows of `{name}` for those items, as they were written.", "shard")
    for name in ("items", "item_topics")
}
PROBES = Spill("probes", "A few (item, day) pairs of sampled users, for the uniqueness report.")
PROBE_MATCHES = Spill("probe_matches", "How many of each shard's users fit each probe.")
AUDIT_SAMPLE = Spill("audit_sample", "The tasks that are audited for shortcuts.")


class IngestStats(NamedTuple):
    """Rows read, and rows dropped by reason."""

    rows_in: int
    dropped: Mapping[str, int]
    bad_rows: int
    dates_only: bool
    marked_rows: int = 0
    span: tuple[datetime, ...] = ()
    """The first and the last time as read, if any row was kept."""


class RealStats(NamedTuple):
    """The size of a log that is modelled and not published, without duplicates."""

    rows: int
    users: int
    dropped: Mapping[str, int]


class PublishableTopics(NamedTuple):
    """The topic model of the items and tags that many real users share, as its tables."""

    tables: dict[str, pl.DataFrame]


class TidyStats(NamedTuple):
    """The size of the log without duplicates, and the number of shards."""

    shards: int
    users: int
    dropped: Mapping[str, int]
    dates_only: bool
    digest: str
    bespoke_users: list[str]
    long_lived: tuple[str, ...]
    period_starts: IntArray


class ItemStats(NamedTuple):
    """The number of items, the terms that enough users saw, and the languages of the texts."""

    items: int
    without_text: int
    k_anonymous_terms: pl.Series
    languages: dict[str, float]


class LearnedTopics(NamedTuple):
    """The topic model, as its tables."""

    tables: dict[str, pl.DataFrame]


class UnusedOverrides(NamedTuple):
    """Why some lines of `topics.overrides` had no effect."""

    warnings: list[str]


class DroppedWithItems(NamedTuple):
    """Rows dropped by reason, because the privacy settings dropped their item."""

    dropped: Mapping[str, int]


class ModelWording(NamedTuple):
    """The topics' names and the phrasebook that a language model wrote, and what it cost."""

    topics: pl.DataFrame
    phrasebook: pl.DataFrame
    usage: WriterCounts
    unknown_users: list[str]


class WorldStats(NamedTuple):
    """The number of published users, all shards' probes, and the counts of `Coverage`."""

    users: int
    probes: pl.DataFrame
    coverage: Mapping[str, int]


class TaskCohort(NamedTuple):
    """The users who get tasks, and what their tasks need to know of all users."""

    users: int
    batches: list[dict[int, list[str]]]
    """For each part of the tasks stage, its shards with their users. Every shard is in one."""
    topic_users: pl.DataFrame
    """`topic_id`, and how many users like it (`n_likes`) and could get it as a distractor (`n_eligible`)."""
    twin_pool: pl.DataFrame | None


class TaskAudit(NamedTuple):
    """The manifest's entry for the tasks."""

    report: dict[str, Any]


class CheckStats(NamedTuple):
    """What the checks found in each shard, and the privacy report."""

    shards: list[ShardResult]
    privacy: dict[str, Any]


def n_shards(job: Job) -> int:
    return job.get(TidyStats).shards


def sum_counts(counts: Iterable[Mapping[str, int]]) -> dict[str, int]:
    """Adds up counts by name. The result is sorted by name, and has no zeros."""
    return dict(sorted(sum(map(Counter, counts), Counter[str]()).items()))
