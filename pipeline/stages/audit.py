"""Attacks a synthetic release, and compares its people with the real ones."""

import polars as pl
from threadpoolctl import threadpool_limits

from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.stages import data
from personaworlds.schemas.synthesis import Synthesis
from personaworlds.schemas.tables import TABLES
from personaworlds.transforms.engagements.shard import PopulationStats, make_shard
from personaworlds.transforms.synthesis.audit import audit, things_met
from personaworlds.transforms.synthesis.fidelity import Profile, compare
from personaworlds.transforms.synthesis.learning import SAMPLE_ROWS, RealUsers

CLAIMS, TOPICS = TABLES["claims"], TABLES["topics"]


def process(job: Job, _: int) -> None:
    """Of a large release it takes every n-th shard. All its people are drawn alike."""
    threadpool_limits(1)
    real, population, shards = job.get(RealUsers), job.get(PopulationStats), data.n_shards(job)
    step = min(2 ** (population.n_events // SAMPLE_ROWS // 2).bit_length(), shards)
    rows, items, item_topics = (
        job.gather(spill, 0, step) for spill in (data.ENGAGEMENTS, data.SHARD_ITEMS, data.SHARD_ITEM_TOPICS)
    )
    items, item_topics = items.drop("shard").unique("item_id"), item_topics.drop("shard").unique()
    shard = make_shard(rows, items, item_topics, population, job.settings.seed)
    claims = pl.concat(job.read_table(CLAIMS, part) for part in range(0, shards, step)).join(shard.users, on="user_id")
    met = shard.observed.select(
        user_id=shard.users["user_id"].gather(shard.observed["user"]),
        item_id=shard.items["item_id"].gather(shard.observed["item"]),
    )
    labels = job.read_table(TOPICS, 0)["label"]
    job.put(
        Synthesis(
            rows=population.n_events,
            audit=audit(real.histories, things_met(met, shard.items, real.is_feed)),
            fidelity=compare(real.profile, Profile.of(shard, claims), labels, job.settings.privacy.crowd),
        )
    )
