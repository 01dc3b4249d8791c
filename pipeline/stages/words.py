"""Makes every call to a language model, in one process, so that one budget and one concurrency limit hold."""

from dataclasses import replace

import polars as pl

from personaworlds.models.client import Model
from personaworlds.models.reply_cache import ReplyCache
from personaworlds.pipeline.release.shards import shard_of
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.stages import data
from personaworlds.pipeline.stages.assign import sample_shard
from personaworlds.pipeline.stages.worlds import load_previous, load_shard
from personaworlds.schemas.manifest import WriterCounts
from personaworlds.schemas.tables.topic_overrides import TOPIC_OVERRIDES
from personaworlds.schemas.tables.topics import TOPIC_TERMS, TOPICS
from personaworlds.transforms.claims import find_claims
from personaworlds.transforms.engagements.shard import PopulationStats
from personaworlds.transforms.topics.terms import Source
from personaworlds.transforms.world.continuation.recall import life_ends
from personaworlds.transforms.world.llm_rewrites.apply import after_life_ends
from personaworlds.transforms.world.llm_rewrites.user_plans import plan_users
from personaworlds.transforms.world.tables import conform, world_tables
from personaworlds.transforms.writing.llm.bespoke import reword_users
from personaworlds.transforms.writing.llm.drafts import UserPlan
from personaworlds.transforms.writing.llm.forms import SlotFiller
from personaworlds.transforms.writing.llm.phrasebook import chosen_topics, name_topics, write_phrasebook


def one_part(job: Job) -> int:
    return 1


def process(job: Job, part: int) -> None:
    """Spends the model's budget on topic names, which all else uses, then on bespoke users, then on the phrasebook."""
    writer = job.settings.writer
    warnings: list[str] = []
    model = Model(writer, ReplyCache(job.work / "cache" / "replies"), warnings.append)
    filler, population = SlotFiller(model), job.get(PopulationStats)
    chosen = []
    if writer.phrasebook_lines:
        claims = find_claims(sample_shard(job, population), job.settings).claims
        chosen = chosen_topics(population.topics, claims, writer.phrasebook_topics)
    n_kept = job.previous.n_topics if job.previous and job.previous.is_continued else None
    if not job.topics_from or n_kept is not None:
        named = _named_by_owner(job) | set(range(n_kept or 0))
        unnamed = [topic_id for topic_id in chosen if topic_id not in named]
        population = replace(population, topics=name_topics(filler, population.topics, unnamed))
    plans = _bespoke_plans(job, population)
    bespoke = reword_users(filler, plans)
    phrasebook = write_phrasebook(filler, population.topics, chosen, writer.phrasebook_lines)
    model.finish()

    job.write_table(TOPICS, 0, conform(population.topics, TOPICS))
    job.write(data.BESPOKE_LINES, part, bespoke, data.n_shards(job))
    usage = WriterCounts(
        **vars(model.usage),
        uncached_calls=model.uncached_calls,
        bespoke_users=len(plans),
        lines=filler.lines,
        fallbacks=filler.fallbacks,
        warnings=warnings,
    )
    unknown = set(writer.bespoke_user_ids) - {plan.user_id for plan in plans}
    job.put(data.ModelWording(population.topics, phrasebook, usage, sorted(unknown)))


def _named_by_owner(job: Job) -> set[int]:
    """The topics that the overrides rename, and those that are one of the catalogue's categories."""
    votes = job.read_table(TOPIC_TERMS, 0).explode("topic_ids").drop_nulls("topic_ids")
    categories = votes.filter(pl.col("topic_ids").is_unique(), pl.col("term").str.starts_with(f"{Source.CATEGORY}:"))
    return {*job.read_table(TOPIC_OVERRIDES, 0).filter("renamed")["topic_id"], *categories["topic_ids"]}


def _bespoke_plans(job: Job, population: PopulationStats) -> list[UserPlan]:
    """What to reword for each bespoke user. Their worlds are generated alone, as none depends on its shard's others."""
    user_ids = [*job.get(data.TidyStats).bespoke_users, *job.settings.writer.bespoke_user_ids]
    users = pl.DataFrame({"user_id": user_ids}, {"user_id": pl.String})
    plans = []
    for (part,), group in users.group_by(shard_of("user_id", data.n_shards(job)).alias("part"), maintain_order=True):
        shard = load_shard(job, part, population, group["user_id"].to_list())
        if len(shard.users):
            previous = load_previous(job, part, shard)
            tables = world_tables(shard, shard.items.clear(), job.settings, previous)
            if previous:
                tables["messages"] = after_life_ends(tables["messages"], tables["events"], life_ends(previous))
            plans += plan_users(tables, shard)
    return plans
