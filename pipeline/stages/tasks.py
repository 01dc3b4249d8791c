"""Reads the cohort's worlds back, and writes their questions, answers and twins."""

from collections.abc import Mapping

import polars as pl

from personaworlds.pipeline.release.shards import shard_of
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.stages import data
from personaworlds.pipeline.stages.data import n_shards, sum_counts
from personaworlds.pipeline.stages.task_cohort import claims_of
from personaworlds.schemas.tables import TABLES
from personaworlds.schemas.tables.life import ITEMS
from personaworlds.schemas.tables.tasks import ANSWERS, QUESTIONS
from personaworlds.schemas.tables.topics import TOPICS
from personaworlds.schemas.tables.twins import TWINS
from personaworlds.schemas.vocabulary import Origin
from personaworlds.transforms.engagements.shard import PopulationStats
from personaworlds.transforms.privacy.packing import packed, unpacked
from personaworlds.transforms.tasks import audit
from personaworlds.transforms.tasks.build import make_tasks
from personaworlds.transforms.tasks.histories import SOURCES, TopicPopularity
from personaworlds.transforms.tasks.twins import find_twins
from personaworlds.transforms.world.tables import conform

SOURCE_TABLES = (*(TABLES[name] for name in SOURCES), ITEMS, TOPICS)


def n_batches(job: Job) -> int:
    return len(job.get(data.TaskCohort).batches)


def process(job: Job, part: int) -> dict[str, int]:
    """Returns the number of tasks of each type."""
    cohort = job.get(data.TaskCohort)
    members = {shard: users for shard, users in cohort.batches[part].items() if users}
    schema = pl.Schema(QUESTIONS.schema) | pl.Schema(ANSWERS.schema)
    tasks = _tasks(job, members, cohort).select(schema.keys()).cast(schema) if members else pl.DataFrame(schema=schema)
    for shard, users in cohort.batches[part].items():
        own, twins = tasks.clear(), pl.Schema(TWINS.schema).to_frame()
        if users and cohort.twin_pool is not None:
            own = tasks.filter(shard_of("user_id", n_shards(job)) == shard)
            twins = find_twins(users, claims_of(job, shard, users), cohort.twin_pool)
        for table, rows in ((QUESTIONS, own), (ANSWERS, own), (TWINS, twins)):
            job.write_table(table, shard, conform(rows, table))
    job.write(data.AUDIT_SAMPLE, part, audit.sample(tasks))
    return dict(tasks["type"].value_counts().iter_rows())


def finalize(job: Job, counts: list[dict[str, int]]) -> None:
    users = job.get(data.TaskCohort).users
    types = audit.report(sum_counts(counts), job.gather(data.AUDIT_SAMPLE)) if users else {}
    job.put(data.TaskAudit({"users": users, "types": types}))


def _tasks(job: Job, members: Mapping[int, list[str]], cohort: data.TaskCohort) -> pl.DataFrame:
    shards = [_read_back(job, shard, users) for shard, users in members.items()]
    tables = {name: pl.concat((shard[name] for shard in shards), rechunk=True) for name in shards[0]}
    items, item_topics = tables.pop("observed_items").unique("item_id"), tables.pop("item_topics").unique()
    return make_tasks(tables, items, item_topics, _population(job, cohort), job.settings)


def _read_back(job: Job, shard: int, users: list[str]) -> dict[str, pl.DataFrame]:
    tables = {name: job.read_table(TABLES[name], shard, pl.col("user_id").is_in(users)) for name in SOURCES}
    seen = tables["events"].select("item_id").unique()
    generated = job.read_table(ITEMS, shard, pl.col("origin") == Origin.GENERATED, columns=("item_id", "text"))
    observed, item_topics = (
        unpacked(job.gather(spill, shard, n_shards(job)).drop("shard").join(packed(seen), on="item_id", how="semi"))
        for spill in (data.SHARD_ITEMS, data.SHARD_ITEM_TOPICS)
    )
    items = generated.join(seen, on="item_id", how="semi")
    return tables | {"items": items, "observed_items": observed.drop("tags"), "item_topics": item_topics}


def _population(job: Job, cohort: data.TaskCohort) -> TopicPopularity:
    population = job.get(PopulationStats)
    topics = job.read_table(TOPICS, 0).join(cohort.topic_users, on="topic_id", how="left", maintain_order="left")
    return TopicPopularity(
        topics=topics.with_columns(pl.col("n_likes").fill_null(0)),
        related_topics=population.related_topics,
        n_positive=population.n_positive,
    )
