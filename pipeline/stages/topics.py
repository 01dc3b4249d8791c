"""Topics are learned once from a sample; then each item is placed, and sent to the shards whose users met it."""

import polars as pl
from threadpoolctl import threadpool_limits

from personaworlds.pipeline.release import parquet
from personaworlds.pipeline.runtime.job import Facts, Job
from personaworlds.pipeline.runtime.spill import bucket_of_packed
from personaworlds.pipeline.runtime.stage import tally, total
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.tables import TABLES, topics
from personaworlds.storage.location import Location
from personaworlds.transforms.engagements import catalogue
from personaworlds.transforms.privacy.packing import packed, unpacked
from personaworlds.transforms.topics import (
    SAMPLE_SIZE,
    Embedder,
    TopicModel,
    assign_topics,
    learn_topics,
    load_taxonomy,
)
from personaworlds.transforms.world.tables import conform

MODEL_TABLES = tuple(table for table in topics.TABLES if not table.per_item)


def read_model(release: Location) -> TopicModel:
    return TopicModel.from_tables({table.name: parquet.read_part(release, table, 0) for table in MODEL_TABLES})


def learn(job: Job, receipts: list[Facts]) -> Facts:
    if job.topics_from:
        model = read_model(job.topics_from)
    else:
        sample = job.spill("sample").gather().sort("item_id").head(SAMPLE_SIZE)
        taxonomy = load_taxonomy(job.taxonomy)
        model = learn_topics(sample, total(receipts, "items"), _embedder(job), taxonomy, job.settings.topics)
    for name, frame in model.tables().items():
        job.spill("model").write(name, frame)
    return {}


def assign(job: Job, part: int) -> Facts:
    tables = _model_tables(job)
    items = job.spill("redacted").read(part)
    item_topics = assign_topics(catalogue.kept(items), TopicModel.from_tables(tables), _embedder(job))
    screened = catalogue.screen_by_topic(items, item_topics, tables["topics"], job.settings.privacy)
    items = catalogue.kept(screened)
    item_topics = conform(item_topics.join(items, on="item_id", how="semi"), topics.ITEM_TOPICS)
    parquet.write_part(job.release, topics.ITEM_TOPICS, part, item_topics)

    met = job.spill("meetings").gather(part, job.shards)
    job.spill("items").write(part, items)
    job.spill("topic_counts").write(part, catalogue.topic_counts(items, item_topics))
    job.spill("trending").write(part, unpacked(catalogue.trending(packed(items), met)))
    wanted = met.select("item_id", shard=bucket_of_packed("user_id", job.shards)).unique()
    for name, frame in (("met_items", items), ("met_topics", item_topics)):
        job.spill(name).write(part, wanted.join(packed(frame), on="item_id"), pl.col("shard"))
    counts = {name: int(items[name].sum()) for name in ("n_events", "n_positive")}
    return counts | {"dropped": catalogue.dropped_rows(screened)}


def count_population(job: Job, receipts: list[Facts]) -> Facts:
    n_events, dropped = total(receipts, "n_events"), tally(receipts, "dropped")
    if not n_events:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in dropped.items())
        raise InputError(f"No row is left after the privacy rules ({reasons}). Use a larger log or milder settings.")
    tables = _model_tables(job)
    tables["topics"] = catalogue.with_counts(tables["topics"], job.spill("topic_counts").gather())
    for name, frame in tables.items():
        parquet.write_part(job.release, TABLES[name], 0, conform(frame, TABLES[name]))
    job.spill("cohort").write("topics", tables["topics"])
    job.spill("cohort").write("trending", catalogue.top_trending(job.spill("trending").gather()))
    return {"n_events": n_events, "n_positive": total(receipts, "n_positive"), "dropped": dropped}


def _model_tables(job: Job) -> dict[str, pl.DataFrame]:
    return {table.name: job.spill("model").read(table.name) for table in MODEL_TABLES}


def _embedder(job: Job) -> Embedder:
    # The last bits of a matrix product depend on how many threads share it.
    threadpool_limits(1, "blas")
    return Embedder.from_bytes(job.embedder.read_bytes())
