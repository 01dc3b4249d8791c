"""Redacts the names that too few users saw, and learns the topics from a sample of the items."""

from dataclasses import replace
from typing import NamedTuple

import polars as pl
from threadpoolctl import threadpool_limits

from personaworlds.pipeline.release import parquet
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.stages import data
from personaworlds.schemas.tables.topic_overrides import TOPIC_OVERRIDES
from personaworlds.schemas.tables.topics import TABLES as TOPIC_TABLES
from personaworlds.storage.location import Location
from personaworlds.transforms.engagements import catalogue
from personaworlds.transforms.privacy.packing import unpacked
from personaworlds.transforms.topics import SAMPLE_SIZE, LogSample, TopicModel, learn_topics, load_taxonomy
from personaworlds.transforms.topics.extension import with_new_topics
from personaworlds.transforms.topics.overrides import override_topics
from personaworlds.transforms.topics.pruning import Usage, prune, usage_of
from personaworlds.transforms.topics.removed_names import require_no_removed_name

MODEL_TABLES = tuple(table for table in TOPIC_TABLES if not table.per_item)


class LearnPart(NamedTuple):
    n_items: int
    """That are kept."""
    usage: Usage
    """What they have of the reused topics, if those are to be pruned."""


def process(job: Job, part: int) -> LearnPart:
    counted, terms = job.read(data.COUNTED_ITEMS, part), job.read(data.ITEM_TERMS, part)
    items = catalogue.redact(counted, terms, job.get(data.ItemStats).k_anonymous_terms, job.settings.privacy)
    job.write(data.REDACTED_ITEMS, part, items)
    kept = catalogue.kept(items)
    # The sample is the smallest ids, which are hashes. Twice a part's even share, and a margin, covers those it has.
    job.write(data.TOPIC_SAMPLE, part, kept.head(2 * SAMPLE_SIZE // data.n_shards(job) + 100))
    usage = usage_of(reused_model(job.topics_from), kept) if job.topics_from and job.prunes_topics else Usage()
    return LearnPart(len(kept), usage)


def finalize(job: Job, parts: list[LearnPart]) -> None:
    if job.topics_from:
        model = reused_model(job.topics_from)
        earlier = _reused_overrides(job.topics_from, model)
        if job.prunes_topics:
            model, earlier = prune(model, earlier, Usage.union(part.usage for part in parts))
        if job.previous and job.previous.is_continued:
            model = _with_new_subjects(job, model, earlier, sum(part.n_items for part in parts))
    elif job.settings.privacy.is_synthetic:
        model, earlier = TopicModel.from_tables(job.get(data.PublishableTopics).tables), None
    else:
        model, earlier = learned_model(job, _sample(job, sum(part.n_items for part in parts))), None
    topics, record, warnings = override_topics(job.overrides, model.topics, earlier)
    tables = replace(model, topics=topics).tables()
    if job.topics_from:
        require_no_removed_name(tables | {TOPIC_OVERRIDES.name: record}, job.settings.privacy.remove_names)
    job.write_table(TOPIC_OVERRIDES, 0, record)
    job.put(data.UnusedOverrides(warnings))
    job.put(data.LearnedTopics(tables))


def _with_new_subjects(job: Job, model: TopicModel, record: pl.DataFrame, n_items: int) -> TopicModel:
    sample, settings = _sample(job, n_items), job.settings
    if len(model.topics):  # All topics are of one kind of item.
        topics = settings.topics.model_copy(update={"item_kind": model.topics["item_kind"][0]})
        job = replace(job, settings=settings.model_copy(update={"topics": topics}))
    return with_new_topics(model, learned_model(job, sample), sample.items, record["learned_label"])


def _sample(job: Job, n_items: int) -> LogSample:
    return LogSample(
        items=job.gather(data.TOPIC_SAMPLE).sort("item_id").head(SAMPLE_SIZE),
        events=unpacked(job.gather(data.SAMPLED_ROWS).select("user_id", "item_id")),
        n_items=n_items,
        languages=list(job.get(data.ItemStats).languages),
    )


def learned_model(job: Job, sample: LogSample) -> TopicModel:
    # The last bits of a matrix product depend on how many threads share it.
    threadpool_limits(1)
    return learn_topics(sample, job.get_embedder(), load_taxonomy(job.taxonomy), job.settings.topics)


def reused_model(release: Location) -> TopicModel:
    return TopicModel.from_tables({table.name: parquet.read_part(release, table, 0) for table in MODEL_TABLES})


def _reused_overrides(release: Location, model: TopicModel) -> pl.DataFrame:
    """A release from before `topic_overrides` has the record of no overrides."""
    if (release / TOPIC_OVERRIDES.file(0)).exists():
        return parquet.read_part(release, TOPIC_OVERRIDES, 0)
    return override_topics((), model.topics).record
