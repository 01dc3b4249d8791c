"""Groups rows by user, drops duplicates, shifts times, and chooses the number of shards."""

from collections import Counter
from typing import NamedTuple

import polars as pl

from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.stages import data, shrinkage
from personaworlds.pipeline.stages.sizing import n_buckets, shards_for
from personaworlds.transforms import keyed_random
from personaworlds.transforms.engagements import anonymize, catalogue
from personaworlds.transforms.engagements.periods import period_starts
from personaworlds.transforms.engagements.user_sample import sample_users
from personaworlds.transforms.tasks.cohort import select_cohort


class TidyPart(NamedTuple):
    rows: int
    users: int
    dropped: Counter[str]
    dates_only: bool
    digest: int
    bespoke_users: list[str]
    long_lived: pl.DataFrame
    events_per_day: pl.DataFrame
    loss: shrinkage.Loss = shrinkage.Loss()


def n_partitions(job: Job) -> int:
    return shards_for(job, job.get(data.IngestStats).rows_in)


def process(job: Job, part: int) -> TidyPart:
    rows = job.gather(data.ROWS, part, n_partitions(job))
    ingested = job.get(data.IngestStats)
    rows, dropped = anonymize.deduplicate_and_shift(rows, job.key.read(), job.settings, ingested.dates_only)
    spilled = spill(job, part, rows, ingested.rows_in - sum(ingested.dropped.values()), dropped)
    return spilled._replace(loss=shrinkage.count_loss(job, part, n_partitions(job), rows))


def spill(job: Job, part: int, rows: pl.DataFrame, n_rows: int, dropped: Counter[str]) -> TidyPart:
    """Hands some whole histories, of a log with about `n_rows`, to the later stages."""
    job.write(data.ENGAGEMENTS, part, rows, n_buckets(job))
    events = catalogue.user_item_events(rows)
    job.write(data.ITEM_EVENTS, part, events, n_buckets(job))
    job.write(data.SAMPLED_ROWS, part, sample_users(rows, n_rows), n_buckets(job))
    users = rows["user_id"].unique().bin.encode("hex")
    bespoke_users = users.bottom_k(job.settings.writer.bespoke_users).to_list()
    return TidyPart(
        len(rows),
        len(users),
        dropped,
        anonymize.is_dates_only(rows),
        _digest(rows),
        bespoke_users,
        _long_lived(job, users.to_frame()),
        events.group_by("day").len(),
    )


def finalize(job: Job, parts: list[TidyPart]) -> None:
    rows, users = sum(part.rows for part in parts), sum(part.users for part in parts)
    bespoke_users = sorted(user for part in parts for user in part.bespoke_users)
    stats = data.TidyStats(
        shards=shards_for(job, rows, users),
        users=users,
        dropped=data.sum_counts(part.dropped for part in parts),
        dates_only=all(part.dates_only for part in parts),
        digest=f"{sum(part.digest for part in parts) % 2**64:016x}",
        bespoke_users=bespoke_users[: job.settings.writer.bespoke_users],
        long_lived=tuple(_long_lived(job, pl.concat(part.long_lived for part in parts))["user_id"]),
        period_starts=period_starts(pl.concat(part.events_per_day for part in parts)),
    )
    shrinkage.judge_loss(job, [part.loss for part in parts], users, rows, stats.dates_only)
    job.put(stats)


def _long_lived(job: Job, users: pl.DataFrame) -> pl.DataFrame:
    return select_cohort(users, job.settings.tasks) if job.settings.tasks.history_tokens else users.clear()


def _digest(rows: pl.DataFrame) -> int:
    """A sum of row hashes, so it is the same in any order and under any partition."""
    ids = (keyed_random.hash_pseudonym(rows[column]) for column in ("user_id", "item_id"))
    return int(keyed_random.bits("rows", *ids, rows["ts"].to_physical(), rows["signal"].to_physical()).sum())
