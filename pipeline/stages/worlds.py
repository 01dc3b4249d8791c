"""Each shard's claims and lives are worked out and written."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from personaworlds.pipeline.release import parquet
from personaworlds.pipeline.runtime.job import Facts, Job
from personaworlds.pipeline.runtime.stage import total
from personaworlds.pipeline.stages import tasks
from personaworlds.schemas.tables import TABLES
from personaworlds.schemas.vocabulary import Origin
from personaworlds.transforms import privacy
from personaworlds.transforms.engagements.shard import PopulationStats, Shard, make_shard
from personaworlds.transforms.world.tables import world_tables


def write(job: Job, part: int) -> Facts:
    shard = _with_words(job, part, load_shard(job, part))
    tables = world_tables(shard, job.spill("items").read(part), job.settings)
    for name, frame in tables.items():
        parquet.write_part(job.release, TABLES[name], part, frame)
    job.spill("probes").write(part, privacy.pick_probes(observed(tables["events"]), job.facts("tidy")["users"]))
    return {"users": len(tables["users"]), "cohort": tasks.nominate(job, part, shard, tables)}


def choose_probes(job: Job, receipts: list[Facts]) -> Facts:
    job.spill("cohort").write("probes", job.spill("probes").gather())
    cohort = tasks.settle_cohort(job, [receipt["cohort"] for receipt in receipts])
    return {"users": total(receipts, "users"), "cohort": cohort}


def load_shard(job: Job, part: int, only_users: Sequence[str] = ()) -> Shard:
    tidy, population = job.facts("tidy"), job.facts("assign")
    cohort = PopulationStats(
        topics=job.spill("cohort").read("topics"),
        trending=job.spill("cohort").read("trending"),
        n_users=tidy["users"],
        n_events=population["n_events"],
        n_positive=population["n_positive"],
        dates_only=tidy["dates_only"],
    )
    items, item_topics = (
        job.spill(name).gather(part, job.shards).drop("shard") for name in ("met_items", "met_topics")
    )
    rows = job.spill("engagements").gather(part, job.shards)
    if only_users:
        rows = rows.filter(pl.col("user_id").bin.encode("hex").is_in(only_users))
    return make_shard(rows, items, item_topics, cohort, job.settings.seed)


def _with_words(job: Job, part: int, shard: Shard) -> Shard:
    if job.settings.writer.model is None:
        return shard
    topics, phrasebook = (job.spill("words").read(name) for name in ("topics", "phrasebook"))
    bespoke = job.spill("bespoke").gather(part, job.shards)
    return replace(shard, population=replace(shard.population, topics=topics, phrasebook=phrasebook, bespoke=bespoke))


def observed(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(pl.col("origin") == Origin.OBSERVED)
