"""The cohort's worlds are read back, and questions are put to them."""

from collections.abc import Mapping

import polars as pl

from personaworlds.pipeline.release import parquet
from personaworlds.pipeline.runtime.job import Facts, Job
from personaworlds.pipeline.runtime.spill import bucket_of
from personaworlds.pipeline.runtime.stage import tally
from personaworlds.pipeline.stages import twins
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.tables import TABLES
from personaworlds.schemas.tables.tasks import ANSWERS, QUESTIONS
from personaworlds.schemas.vocabulary import Origin
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.privacy.packing import unpacked
from personaworlds.transforms.tasks import audit
from personaworlds.transforms.tasks.build import make_tasks
from personaworlds.transforms.tasks.cohort import chosen, users_by_topic
from personaworlds.transforms.tasks.histories import SOURCES, Population
from personaworlds.transforms.world.tables import conform

# Shards are taken together until their cohort users have this many events, as each part has a fixed cost.
BATCH_EVENTS = 300_000
_CANDIDATE = {"user_id": pl.String, "events": pl.Int64}


def nominate(job: Job, part: int, shard: Shard, tables: Mapping[str, pl.DataFrame]) -> Facts:
    """What one shard of worlds adds to the choice of the cohort, and to what is known of the population."""
    users = tables["profiles"].select("user_id", events=pl.col("n_observed") + pl.col("n_generated"))
    trending = job.spill("cohort").read("trending").filter(bucket_of("item_id", job.shards) == part)
    topics = parquet.read_part(job.release, TABLES["item_topics"], part) if len(trending) else None
    return {
        "candidates": chosen(users, job.settings.tasks).rows(),
        **users_by_topic(shard, tables["claims"]),
        "trending": [] if topics is None else topics.join(trending, on="item_id", how="semi").drop("weight").rows(),
    }


def settle_cohort(job: Job, nominations: list[Facts]) -> Facts:
    """The cohort in `batches`, each a list of shards with their users. Every shard is in one."""
    candidates = pl.DataFrame([row for shard in nominations for row in shard["candidates"]], _CANDIDATE, orient="row")
    cohort = chosen(candidates, job.settings.tasks).with_columns(shard=bucket_of("user_id", job.shards))
    _require_everyone(job, cohort["user_id"])
    twins.gather_pool(job, cohort)
    members = cohort.partition_by("shard", as_dict=True)
    batches: list[list[tuple[int, list[str]]]] = [[]]
    events = 0
    for shard in range(job.shards):
        here = members.get((shard,), cohort.clear())
        if events and events + here["events"].sum() > BATCH_EVENTS:
            batches.append([])
            events = 0
        batches[-1].append((shard, here["user_id"].to_list()))
        events += int(here["events"].sum())
    trending = [row for shard in nominations for row in shard["trending"]]
    by_topic = {name: tally(nominations, name) for name in ("n_likes", "n_met")}
    return {"users": len(cohort), "batches": batches, "by_topic": by_topic, "trending": trending}


def _require_everyone(job: Job, found: pl.Series) -> None:
    named = job.settings.tasks.users
    if not isinstance(named, int) and (missing := sorted(set(named) - set(found))):
        raise InputError(
            f"tasks.users names {missing[0]}, who is not in this release. It takes pseudonyms, as in the `users` "
            "table of a version built with the same key; take out anyone who has been forgotten."
        )


def batches(job: Job) -> int:
    return len(job.facts("worlds")["cohort"]["batches"])


def write(job: Job, part: int) -> Facts:
    cohort = job.facts("worlds")["cohort"]
    members = {shard: users for shard, users in cohort["batches"][part] if users}
    schema = pl.Schema(QUESTIONS.schema) | pl.Schema(ANSWERS.schema)
    tasks = _tasks(job, members, cohort).select(schema.keys()).cast(schema) if members else pl.DataFrame(schema=schema)
    homes = tasks.select(bucket_of("user_id", job.shards)).to_series()
    for table in (QUESTIONS, ANSWERS):
        nothing = conform(tasks.clear(), table)
        for shard, users in cohort["batches"][part]:
            rows = conform(tasks.filter(homes == shard), table) if users else nothing
            parquet.write_part(job.release, table, shard, rows)
    twins.write(job, cohort["batches"][part])
    job.spill("audited").write(part, audit.sample(tasks))
    return {"tasks": dict(tasks["type"].value_counts().iter_rows())}


def report(job: Job, receipts: list[Facts]) -> Facts:
    users = job.facts("worlds")["cohort"]["users"]
    types = audit.report(tally(receipts, "tasks"), job.spill("audited").gather()) if users else {}
    return {"users": users, "types": types}


def _tasks(job: Job, members: Mapping[int, list[str]], cohort: Facts) -> pl.DataFrame:
    shards = [_read_back(job, shard, users) for shard, users in members.items()]
    tables = {name: pl.concat((shard[name] for shard in shards), rechunk=True) for name in shards[0]}
    items, item_topics = tables.pop("met_items").unique("item_id"), tables.pop("met_topics").unique()
    return make_tasks(tables, items, item_topics, _population(job, cohort), job.settings)


def _read_back(job: Job, shard: int, users: list[str]) -> dict[str, pl.DataFrame]:
    theirs = pl.col("user_id").is_in(users)
    tables = {name: parquet.read_part(job.release, TABLES[name], shard).filter(theirs) for name in SOURCES}
    invented = [("origin", "=", str(Origin.GENERATED))]
    of_items = {
        "items": parquet.read_part(job.release, TABLES["items"], shard, columns=["item_id", "text"], filters=invented),
        "met_items": unpacked(job.spill("met_items").gather(shard, job.shards)).drop("shard", "tags"),
        "met_topics": unpacked(job.spill("met_topics").gather(shard, job.shards)).select("item_id", "topic_id"),
    }
    return tables | {name: rows.join(tables["events"], on="item_id", how="semi") for name, rows in of_items.items()}


def _population(job: Job, cohort: Facts) -> Population:
    counts = {
        name: pl.col("topic_id").cast(pl.String).replace_strict(by_id, default=0, return_dtype=pl.Int64)
        for name, by_id in cohort["by_topic"].items()
    }
    trending = pl.DataFrame(cohort["trending"], {"item_id": pl.String, "topic_id": pl.Int64}, orient="row")
    return Population(
        topics=parquet.read_part(job.release, TABLES["topics"], 0).with_columns(**counts),
        n_positive=job.facts("assign")["n_positive"],
        trending=trending.join(job.spill("cohort").read("trending").select("item_id", "text").unique(), on="item_id"),
    )
