"""Every call to a model is made here, by one process, so that one budget and one limit on concurrency hold."""

from collections import defaultdict
from dataclasses import replace

import polars as pl

from personaworlds.models.client import Model
from personaworlds.models.reply_cache import ReplyCache
from personaworlds.pipeline.release import parquet
from personaworlds.pipeline.runtime.job import Facts, Job
from personaworlds.pipeline.runtime.spill import bucket_of
from personaworlds.pipeline.stages.worlds import load_shard
from personaworlds.schemas.tables.topics import TOPICS
from personaworlds.transforms.world.tables import conform, world_tables
from personaworlds.transforms.writing.llm.bespoke import write_users
from personaworlds.transforms.writing.llm.forms import SlotFiller
from personaworlds.transforms.writing.llm.phrasebook import name_topics, write_bank
from personaworlds.transforms.writing.llm.plans import Plan, plan_users


def once(job: Job) -> int:
    return 1


def ask(job: Job, part: int) -> Facts:
    """The budget goes to topics' names, which everything else uses, then to the bespoke users, then to the bank."""
    writer = job.settings.writer
    if writer.model is None:
        return {}
    model = Model(writer, ReplyCache(job.work / "cache" / "replies"))
    desk = SlotFiller(model)
    topics = job.spill("cohort").read("topics")
    if writer.phrasebook_lines and not job.topics_from:
        topics = name_topics(desk, topics)
    plans = _plans(job, topics)
    bespoke = write_users(desk, plans)
    bank = write_bank(desk, topics, writer.phrasebook_lines)
    model.finish()

    parquet.write_part(job.release, TOPICS, 0, conform(topics, TOPICS))
    job.spill("words").write("topics", topics)
    job.spill("words").write("phrasebook", bank)
    job.spill("bespoke").write("all", bespoke, bucket_of("user_id", job.shards))
    counts = {"bespoke_users": len(plans), "lines": desk.lines, "fallbacks": desk.fallbacks}
    unknown = set(writer.bespoke_user_ids) - {plan.user_id for plan in plans}
    return {"writer": vars(model.usage) | counts, "unknown_users": sorted(unknown)}


def report(job: Job, receipts: list[Facts]) -> Facts:
    return receipts[0]


def _plans(job: Job, topics: pl.DataFrame) -> list[Plan]:
    """A user's world does not depend on who else is in the shard, so the chosen users' can be drafted alone."""
    chosen = pl.DataFrame({"user_id": [*job.facts("tidy")["first_users"], *job.settings.writer.bespoke_user_ids]})
    by_shard = defaultdict(list)
    for user_id, part in chosen.cast(pl.String).with_columns(part=bucket_of("user_id", job.shards)).iter_rows():
        by_shard[part].append(user_id)
    plans = []
    for part, user_ids in by_shard.items():
        shard = load_shard(job, part, user_ids)
        shard = replace(shard, population=replace(shard.population, topics=topics))
        if len(shard.users):
            plans += plan_users(world_tables(shard, shard.items.clear(), job.settings), shard)
    return plans
