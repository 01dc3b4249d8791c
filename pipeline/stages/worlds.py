"""Tests each shard's claims, generates its users' lives, and writes their tables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from personaworlds.pipeline.release.validation.lookup import cited_items
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.stages import data, task_cohort
from personaworlds.pipeline.stages.data import n_shards
from personaworlds.schemas.tables import TABLES
from personaworlds.schemas.tables.life import ITEMS
from personaworlds.schemas.vocabulary import Origin
from personaworlds.transforms.coverage import count_coverage
from personaworlds.transforms.engagements.shard import PopulationStats, Shard, make_shard
from personaworlds.transforms.privacy.linkability import pick_probes
from personaworlds.transforms.text.segmenter import free_tokenizers
from personaworlds.transforms.world.continuation.recall import USER_TABLES, Previous
from personaworlds.transforms.world.tables import world_tables

OWN_TABLES = (ITEMS, *USER_TABLES)


class WorldsPart(NamedTuple):
    users: int
    candidates: task_cohort.Candidates
    coverage: dict[str, int]


def process(job: Job, part: int) -> WorldsPart:
    free_tokenizers()  # No more text is read, and this stage needs the most memory.
    population = job.get(PopulationStats)
    if job.settings.writer.model is not None:
        wording, bespoke = job.get(data.ModelWording), job.gather(data.BESPOKE_LINES, part, n_shards(job))
        population = replace(population, topics=wording.topics, phrasebook=wording.phrasebook, bespoke=bespoke)
    shard = load_shard(job, part, population)
    tables = world_tables(shard, job.read(data.KEPT_ITEMS, part), job.settings, load_previous(job, part, shard))
    for name, frame in tables.items():
        job.write_table(TABLES[name], part, frame)
    # Generated events may also point at an item that the shard's users never saw.
    generated = tables["events"].select("item_id", "origin").filter(origin=Origin.GENERATED)["item_id"]
    cited = cited_items(pl.concat([shard.items["item_id"], generated]), tables["items"], part, n_shards(job))
    job.write(data.CITED_ITEMS, part, cited, n_shards(job))
    observed = tables["events"].select("user_id", "item_id", "ts", "origin").filter(origin=Origin.OBSERVED)
    job.write(data.PROBES, part, pick_probes(observed, shard.population.n_users))
    numbered, items = observed.with_columns(item_id=shard.observed["item"]), shard.items.select("text", item_id="item")
    coverage = count_coverage(numbered, items, shard.item_topics["item"], tables["claims"])
    coverage["sensitive_events"] = int(shard.items["sensitive"].gather(shard.observed["item"]).sum())
    return WorldsPart(len(tables["users"]), task_cohort.candidates(job, tables), coverage)


def finalize(job: Job, parts: list[WorldsPart]) -> None:
    coverage = data.sum_counts(part.coverage for part in parts)
    job.put(data.WorldStats(sum(part.users for part in parts), job.gather(data.PROBES), coverage))
    job.put(task_cohort.choose(job, [part.candidates for part in parts]))


def load_previous(job: Job, part: int, shard: Shard) -> Previous | None:
    """The rows of the shard's users in the version that is continued, if there is one."""
    if not job.previous or not job.previous.is_continued:
        return None
    return job.previous.lives_of(shard.users["user_id"], part, n_shards(job))


def load_shard(job: Job, part: int, population: PopulationStats, only_users: Sequence[str] = ()) -> Shard:
    spills = (data.ENGAGEMENTS, data.SHARD_ITEMS, data.SHARD_ITEM_TOPICS)
    rows, items, item_topics = (job.gather(spill, part, n_shards(job)) for spill in spills)
    if only_users:
        rows = rows.filter(pl.col("user_id").bin.encode("hex").is_in(only_users))
    return make_shard(rows, items.drop("shard"), item_topics.drop("shard"), population, job.settings.seed)
