"""Assigns items to topics, sends each item to the shards whose users saw it, and fits the model of interests."""

from collections import Counter
from typing import NamedTuple

import polars as pl

from personaworlds.pipeline.release.shards import shard_of_packed
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.stages import data
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.tables import TABLES
from personaworlds.schemas.tables.topic_overrides import TOPIC_OVERRIDES
from personaworlds.schemas.tables.topics import ITEM_TOPICS
from personaworlds.transforms.claims import with_interest_model
from personaworlds.transforms.engagements import catalogue
from personaworlds.transforms.engagements.periods import PeriodCounts, count_by_period
from personaworlds.transforms.engagements.related_topics import related_topics
from personaworlds.transforms.engagements.shard import PopulationStats, Shard, make_shard
from personaworlds.transforms.privacy.packing import packed, unpacked
from personaworlds.transforms.topics import TopicModel, assign_topics
from personaworlds.transforms.topics.overrides import override_item_topics
from personaworlds.transforms.world.tables import conform


class AssignPart(NamedTuple):
    n_events: int
    n_positive: int
    dropped: Counter[str]


def process(job: Job, part: int) -> AssignPart:
    model, items = job.get(data.LearnedTopics).tables, job.read(data.REDACTED_ITEMS, part)
    assigned = assign_topics(catalogue.kept(items), TopicModel.from_tables(model))
    item_topics = override_item_topics(assigned, model["topics"], job.read_table(TOPIC_OVERRIDES, 0))
    # Blocking a sensitive topic does not make its items any less so.
    screened = catalogue.screen_by_topic(
        items, pl.concat([assigned, item_topics]), model["topics"], job.settings.privacy
    )
    items = catalogue.kept(screened).drop(job.plan.attributes)
    item_topics = conform(item_topics.join(items, on="item_id", how="semi"), ITEM_TOPICS)
    job.write_table(ITEM_TOPICS, part, item_topics)

    events = job.gather(data.ITEM_EVENTS, part, data.n_shards(job))
    job.write(data.KEPT_ITEMS, part, items)
    job.write(data.TOPIC_COUNTS, part, catalogue.topic_counts(items, item_topics))
    job.write(data.TRENDING, part, unpacked(catalogue.trending(packed(items), events)))
    starts = job.get(data.TidyStats).period_starts
    kept_events = events.join(packed(items.select("item_id")), on="item_id", how="semi")
    job.write(data.PERIOD_COUNTS, part, count_by_period(kept_events, packed(item_topics), starts))
    sampled = job.gather(data.SAMPLED_ROWS, part, data.n_shards(job))
    for spill, frame in ((data.SAMPLED_ITEMS, items), (data.SAMPLED_ITEM_TOPICS, item_topics)):
        job.write(spill, part, packed(frame).join(sampled, on="item_id", how="semi"))
    wanted = events.select("item_id", shard=shard_of_packed("user_id", data.n_shards(job))).unique()
    for spill, frame in ((data.SHARD_ITEMS, items), (data.SHARD_ITEM_TOPICS, item_topics)):
        job.write(spill, part, wanted.join(packed(frame), on="item_id"), data.n_shards(job))
    return AssignPart(int(items["n_events"].sum()), int(items["n_positive"].sum()), catalogue.dropped_rows(screened))


def finalize(job: Job, parts: list[AssignPart]) -> None:
    n_events, dropped = sum(part.n_events for part in parts), data.sum_counts(part.dropped for part in parts)
    if not n_events:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in dropped.items())
        raise InputError(f"No row is left after the privacy rules ({reasons}). Use a larger log or milder settings.")
    model, tidy = job.get(data.LearnedTopics).tables, job.get(data.TidyStats)
    model["topics"] = catalogue.with_counts(model["topics"], job.gather(data.TOPIC_COUNTS))
    for name, frame in model.items():
        job.write_table(TABLES[name], 0, conform(frame, TABLES[name]))
    population = PopulationStats(
        topics=model["topics"],
        trending=catalogue.top_trending(job.gather(data.TRENDING)),
        n_users=tidy.users,
        n_events=n_events,
        n_positive=sum(part.n_positive for part in parts),
        dates_only=tidy.dates_only,
        periods=PeriodCounts.of(job.gather(data.PERIOD_COUNTS), tidy.period_starts, len(model["topics"])),
        related_topics=related_topics(model["topics"], job.gather(data.SAMPLED_ITEM_TOPICS)),
        long_lived=tidy.long_lived,
    )
    job.put(with_interest_model(sample_shard(job, population), job.settings))
    job.put(data.DroppedWithItems(dropped))


def sample_shard(job: Job, population: PopulationStats) -> Shard:
    """The sampled users, as one shard."""
    rows, items, item_topics = map(job.gather, (data.SAMPLED_ROWS, data.SAMPLED_ITEMS, data.SAMPLED_ITEM_TOPICS))
    return make_shard(rows, items, item_topics, population, job.settings.seed)
