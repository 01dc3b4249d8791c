"""Chooses the users who get tasks, as part of the worlds stage."""

from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from personaworlds.pipeline.release.shards import shard_of
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.stages import data
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.tables.claims import CLAIMS
from personaworlds.transforms.tasks.cohort import select_cohort, users_by_topic
from personaworlds.transforms.tasks.twins import CLAIM_COLUMNS, POOL_USERS

# Shards are taken together until their cohort users have this many events, as each part has a fixed cost.
BATCH_EVENTS = 300_000


class Candidates(NamedTuple):
    """What one shard contributes to the `TaskCohort`."""

    users: pl.DataFrame
    topic_users: pl.DataFrame


def candidates(job: Job, tables: Mapping[str, pl.DataFrame]) -> Candidates:
    users = tables["profiles"].select("user_id", events=pl.col("n_observed") + pl.col("n_generated"))
    return Candidates(select_cohort(users, job.settings.tasks), users_by_topic(tables["claims"]))


def choose(job: Job, shards: list[Candidates]) -> data.TaskCohort:
    users, topic_users = map(pl.concat, zip(*shards, strict=True))
    cohort = select_cohort(users, job.settings.tasks).with_columns(shard=shard_of("user_id", data.n_shards(job)))
    named = job.settings.tasks.users
    if not isinstance(named, int) and (missing := sorted(set(named) - set(cohort["user_id"]))):
        raise InputError(
            f"tasks.users names {missing[0]}, who is not in this release. It takes pseudonyms, as in the `users` "
            "table of a version built with the same key; take out anyone who has been forgotten."
        )
    # The cohort is in the order in which it was chosen, which no sharding changes.
    pool = cohort.head(POOL_USERS).group_by("shard").agg("user_id").sort("shard")
    return data.TaskCohort(
        users=len(cohort),
        batches=_batches(cohort, data.n_shards(job)),
        topic_users=topic_users.group_by("topic_id").sum(),
        twin_pool=pl.concat(claims_of(job, *group) for group in pool.iter_rows()) if len(pool) else None,
    )


def claims_of(job: Job, shard: int, users: list[str]) -> pl.DataFrame:
    return job.read_table(CLAIMS, shard, pl.col("user_id").is_in(users), columns=CLAIM_COLUMNS)


def _batches(cohort: pl.DataFrame, shards: int) -> list[dict[int, list[str]]]:
    members = cohort.partition_by("shard", as_dict=True)
    batches: list[dict[int, list[str]]] = [{}]
    events = 0
    for shard in range(shards):
        here = members.get((shard,), cohort.clear())
        if events and events + here["events"].sum() > BATCH_EVENTS:
            batches.append({})
            events = 0
        batches[-1][shard] = here["user_id"].to_list()
        events += int(here["events"].sum())
    return batches
