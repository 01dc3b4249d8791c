"""The cohort's twins, found beside its tasks. Only the claims of the cohort's own shards are read."""

from collections.abc import Iterable

import polars as pl

from personaworlds.pipeline.release import parquet
from personaworlds.pipeline.runtime.job import Job
from personaworlds.schemas.tables.claims import CLAIMS
from personaworlds.schemas.tables.twins import TWINS
from personaworlds.transforms.tasks.twins import CLAIM_COLUMNS, POOL_USERS, find_twins
from personaworlds.transforms.world.tables import conform


def gather_pool(job: Job, cohort: pl.DataFrame) -> None:
    """`cohort` has each `user_id` and `shard`, in the order in which they were chosen, which no sharding changes."""
    homes = cohort.head(POOL_USERS).group_by("shard").agg("user_id").sort("shard")
    if len(homes):
        job.spill("cohort").write("twin_pool", pl.concat(_claims(job, *home) for home in homes.iter_rows()))


def write(job: Job, batch: Iterable[tuple[int, list[str]]]) -> None:
    nothing = pl.DataFrame(schema=pl.Schema(TWINS.schema))
    for shard, users in batch:
        rows = nothing
        if users:
            rows = conform(find_twins(users, _claims(job, shard, users), job.spill("cohort").read("twin_pool")), TWINS)
        parquet.write_part(job.release, TWINS, shard, rows)


def _claims(job: Job, shard: int, users: list[str]) -> pl.DataFrame:
    theirs = [("user_id", "in", users)]
    return parquet.read_part(job.release, CLAIMS, shard, columns=list(CLAIM_COLUMNS), filters=theirs)
