"""Each user's rows meet for the first time: duplicates go, times move, and the number of shards is settled."""

import polars as pl

from personaworlds.pipeline.runtime.job import MAX_SHARDS, Facts, Job
from personaworlds.pipeline.runtime.spill import bucket_of_packed
from personaworlds.pipeline.runtime.stage import tally, total
from personaworlds.transforms import keyed_random
from personaworlds.transforms.engagements import anonymize, catalogue

# A shard of this weight needs under two gigabytes while its worlds are built, and repays a shard's fixed cost.
SHARD_WEIGHT = 800_000
# Even a user with one row gets a small life, which costs about as much as this many rows.
USER_WEIGHT = 20
# A middling log is cut finer, so that a workstation's cores all have work.
SMALL_SHARD_WEIGHT, SMALL_SHARDS = 100_000, 8


def shards_for(job: Job, weight: int) -> int:
    wanted = max(weight / SHARD_WEIGHT, min(weight / SMALL_SHARD_WEIGHT, SMALL_SHARDS))
    shards = 1
    while shards < min(wanted, MAX_SHARDS):
        shards *= 2
    return job.settings.output.shards or shards


def partitions(job: Job) -> int:
    return shards_for(job, job.facts("ingest")["rows_in"])


def tidy(job: Job, part: int) -> Facts:
    rows = job.spill("rows").gather(part, partitions(job))
    rows, dropped = anonymize.tidy(rows, job.key.read(), job.settings, job.facts("ingest")["dates_only"])
    job.spill("engagements").write(part, rows, bucket_of_packed("user_id", job.buckets))
    job.spill("meetings").write(part, catalogue.user_item_events(rows), bucket_of_packed("item_id", job.buckets))
    users = rows["user_id"].unique().bin.encode("hex")
    return {
        "rows": len(rows),
        "users": len(users),
        "dropped": dropped,
        "dates_only": anonymize.at_midnight(rows),
        "digest": _digest(rows),
        "first_users": users.bottom_k(job.settings.writer.bespoke_users).to_list(),
    }


def choose_shards(job: Job, receipts: list[Facts]) -> Facts:
    rows, users = total(receipts, "rows"), total(receipts, "users")
    first_users = (user_id for receipt in receipts for user_id in receipt["first_users"])
    return {
        "shards": shards_for(job, rows + USER_WEIGHT * users),
        "users": users,
        "dropped": tally(receipts, "dropped"),
        "dates_only": all(receipt["dates_only"] for receipt in receipts),
        "digest": f"{total(receipts, 'digest') % 2**64:016x}",
        "first_users": sorted(first_users)[: job.settings.writer.bespoke_users],
    }


def _digest(rows: pl.DataFrame) -> int:
    """A sum of row hashes, so it is the same in any order and under any partition."""
    ids = (keyed_random.hash_pseudonym(rows[column]) for column in ("user_id", "item_id"))
    return int(keyed_random.bits("rows", *ids, rows["ts"].to_physical(), rows["signal"].to_physical()).sum())
