"""Redacts the names that too few users saw, and learns the topics from a sample of the items."""

import pickle

from threadpoolctl import threadpool_limits

from personaworlds.pipeline.release import parquet
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.stages import data
from personaworlds.pipeline.stages.overrides import with_overrides
from personaworlds.schemas.tables.topics import TABLES as TOPIC_TABLES
from personaworlds.transforms.engagements import catalogue
from personaworlds.transforms.privacy.packing import unpacked
from personaworlds.transforms.topics import SAMPLE_SIZE, LogSample, TopicModel, learn_topics, load_taxonomy

MODEL_TABLES = tuple(table for table in TOPIC_TABLES if not table.per_item)


def process(job: Job, part: int) -> int:
    """Returns the number of items that are kept."""
    counted, terms = job.read(data.COUNTED_ITEMS, part), job.read(data.ITEM_TERMS, part)
    items = catalogue.redact(counted, terms, job.get(data.ItemStats).k_anonymous_terms, job.settings.privacy)
    job.write(data.REDACTED_ITEMS, part, items)
    kept = catalogue.kept(items)
    # The sample is the smallest ids, which are hashes. Twice a part's even share, and a margin, covers those it has.
    job.write(data.TOPIC_SAMPLE, part, kept.head(2 * SAMPLE_SIZE // data.n_shards(job) + 100))
    return len(kept)


def finalize(job: Job, n_items: list[int]) -> None:
    if job.topics_from:
        tables = {table.name: parquet.read_part(job.topics_from, table, 0) for table in MODEL_TABLES}
        model = TopicModel.from_tables(tables)
    else:
        sample = LogSample(
            items=job.gather(data.TOPIC_SAMPLE).sort("item_id").head(SAMPLE_SIZE),
            events=unpacked(job.gather(data.SAMPLED_ROWS).select("user_id", "item_id")),
            n_items=sum(n_items),
            languages=list(job.get(data.ItemStats).languages),
        )
        # The last bits of a matrix product depend on how many threads share it.
        threadpool_limits(1, "blas")
        embedder = pickle.loads(job.embedder.read_bytes())
        model = learn_topics(sample, embedder, load_taxonomy(job.taxonomy), job.settings.topics)
    job.put(data.LearnedTopics(with_overrides(job, model.tables())))
