"""Into how many parts the rows are cut."""

from personaworlds.pipeline.runtime.job import Job

# A shard's weight is its rows plus `USER_WEIGHT` per user. This much needs under 2 GB, and repays a shard's fixed cost.
SHARD_WEIGHT = 800_000
# Even a user with one row gets a small life, which costs about as much as this many rows.
USER_WEIGHT = 20
# A medium log is cut finer, so that a workstation's cores all have work. A shard costs a second however small.
SMALL_SHARD_WEIGHT, SMALL_SHARDS = 350_000, 8
# Few logs have shorter rows, as text.
ROW_BYTES = 64


def shards_for(job: Job, rows: int, users: int = 0) -> int:
    """A power of two, so that a shard only ever splits as a log grows, unless `output.shards` says otherwise."""
    weight = rows + USER_WEIGHT * users
    wanted = max(weight / SHARD_WEIGHT, min(weight / SMALL_SHARD_WEIGHT, SMALL_SHARDS))
    shards = 1
    while shards < wanted:
        shards *= 2
    return job.settings.output.shards or shards


def n_buckets(job: Job) -> int:
    """A guess at the number of shards, for rows that are spilled before they are counted. A miss costs only time."""
    return shards_for(job, job.plan.text_bytes // ROW_BYTES)
